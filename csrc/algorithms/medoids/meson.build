sources += files('assign.c', 'medoids.c', 'pam_swap.c', 'starts.c', 'state.c', 'swap_bounds.c')
