sources += files(
  'all_pairs.c',
  'best_nodes.c',
  'cluster_sums.c',
  'dbcv.c',
  'moments.c',
  'pair_summary.c',
  'separations.c',
  'silhouette_terms.c',
  'splits.c',
)
