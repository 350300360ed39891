sources += files(
  'agglomerative.c',
  'diana.c',
  'heap_merge.c',
  'matrix_rounds.c',
  'merges.c',
  'prim.c',
  'proximities.c',
  'tree.c',
)
kernel_sources += files('../../kernels/minima.c')
