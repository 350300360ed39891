sources += files('dense.c', 'kd_tree.c', 'matrix.c', 'space.c', 'sparse.c')
