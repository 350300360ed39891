sources += files(
  'byte_screen.c',
  'coordinate_screen.c',
  'grid.c',
  'index.c',
  'k_nearest.c',
  'measure.c',
  'near_pairs.c',
  'neighbor_list.c',
  'pairs_within.c',
  'plan.c',
  'traversal.c',
)
