sources += files()
kernel_sources += files('../../kernels/symmetry.c')
