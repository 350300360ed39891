sources += files('quartiles.c', 'summary.c')
