sources += files('assign.c', 'medoids.c', 'screen.c', 'starts.c', 'state.c', 'swaps.c')
kernel_sources += files('../../kernels/relief.c', '../../kernels/symmetry.c')
