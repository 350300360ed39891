sources += files(
  'borders.c',
  'clusters.c',
  'cores.c',
  'graph.c',
  'hdbscan.c',
  'k_distance.c',
  'lumbermark.c',
  'marks.c',
  'optics.c',
  'xi.c',
)
