sources += files(
  'aggregation.c',
  'coloring.c',
  'laplacian.c',
  'leiden.c',
  'levels.c',
  'local_moving.c',
  'neighbor_graph.c',
  'refinement.c',
)
