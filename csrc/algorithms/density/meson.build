sources += files(
  'clusters.c',
  'cores.c',
  'graph.c',
  'grid.c',
  'hits.c',
  'index.c',
  'k_distance.c',
  'marks.c',
  'nearest.c',
  'principal.c',
  'sketch.c',
  'walk.c',
)
