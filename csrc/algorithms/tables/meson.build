sources += files('layout.c', 'quartiles.c', 'summary.c')
