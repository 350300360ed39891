sources += files(
  'agglomerative.c',
  'boruvka.c',
  'centre_merge.c',
  'centre_search.c',
  'centres.c',
  'diana.c',
  'distinct.c',
  'heap_merge.c',
  'matrix_rounds.c',
  'merges.c',
  'prim.c',
  'proximities.c',
  'tree.c',
)
kernel_sources += files('foreign.c', 'minima.c', 'screens.c')
