sources += files('byte_screen.c')
