sources += files('dense.c', 'matrix.c', 'space.c')
