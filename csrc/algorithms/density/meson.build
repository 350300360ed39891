sources += files(
  'borders.c',
  'clusters.c',
  'graph.c',
  'hdbscan.c',
  'k_distance.c',
  'lumbermark.c',
  'marks.c',
  'neighborhood_query.c',
  'optics.c',
  'xi.c',
)
