sources += files('densities.c', 'expectation.c', 'gap_order.c', 'maximization.c', 'symmetric.c')
