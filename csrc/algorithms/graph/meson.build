sources += files(
  'aggregation.c',
  'coloring.c',
  'leiden.c',
  'local_moving.c',
  'refinement.c',
)
