sources += files(
  'axes.c',
  'bits.c',
  'dense.c',
  'directions.c',
  'function.c',
  'geometry.c',
  'kd_tree.c',
  'matrix.c',
  'mixed.c',
  'space.c',
  'sparse.c',
  'sphere.c',
)
