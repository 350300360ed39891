sources += files('hartigan.c', 'random_swap.c')
