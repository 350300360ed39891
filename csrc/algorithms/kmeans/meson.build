sources += files(
  'assign.c',
  'assign_dense.c',
  'assign_sparse.c',
  'centres.c',
  'fuzzy.c',
  'lloyd.c',
  'model.c',
  'quantile.c',
  'refine.c',
  'sample.c',
  'seeding.c',
  'tally.c',
  'vicinity.c',
)
kernel_sources += files('../../kernels/centre_math.c')
float32_kernel_sources += files('../../kernels/bounds.c', '../../kernels/nearest.c')
float64_kernel_sources += files('../../kernels/memberships.c')
