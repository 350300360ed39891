sources += files('cholesky.c', 'densities.c', 'expectation.c', 'gap_order.c', 'maximization.c')
