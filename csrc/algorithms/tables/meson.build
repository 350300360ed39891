sources += files('summary.c')
