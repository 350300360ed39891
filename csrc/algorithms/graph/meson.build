sources += files(
  'aggregation.c',
  'leiden.c',
  'local_moving.c',
  'refinement.c',
)
