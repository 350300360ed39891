sources += files('layout.c', 'quartiles.c', 'rescale.c', 'row_hashes.c', 'summary.c')
