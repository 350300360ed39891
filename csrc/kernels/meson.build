kernels_of_both_types = files(
  'center_math.c',
  'columns.c',
  'gaussians.c',
  'inverted.c',
  'long_rows.c',
  'mixed.c',
  'product.c',
  'projection.c',
  'radius.c',
  'scan.c',
  'symmetry.c',
  'termwise.c',
  'tiles.c',
)
kernel_sources = {
  '32': kernels_of_both_types + files('bytes.c', 'center_scores.c', 'hamerly.c', 'yinyang.c'),
  '64': kernels_of_both_types + files(
    'bits.c',
    'memberships.c',
    'merge_screens.c',
    'minima.c',
    'mixture_cells.c',
    'ranks.c',
    'swap_gains.c',
    'tally.c',
  ),
}
