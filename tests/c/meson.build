wrapped = []
foreach name : ['clock_gettime', 'ct_parallel', 'free', 'posix_memalign', 'pthread_create']
  wrapped += f'-Wl,--wrap=@name@'
endforeach

engine_tests = executable(
  'engine_tests',
  files(
    'drive_density.c',
    'drive_evaluation.c',
    'drive_graph.c',
    'drive_kmeans.c',
    'drive_medoids.c',
    'drive_mixtures.c',
    'drive_neighbors.c',
    'drive_reachability.c',
    'drive_spaces.c',
    'drive_splits.c',
    'drive_trees.c',
    'hooks.c',
    'inputs.c',
    'main.c',
    'plain.c',
    'run.c',
    'scenarios.c',
    'support.c',
    'test_center_kernels.c',
    'test_distance_kernels.c',
    'test_offsets.c',
    'test_scenarios.c',
    'test_search_kernels.c',
    'test_sum_kernels.c',
  ),
  c_args: flags,
  link_args: wrapped,
  dependencies: engine,
)

foreach suite : ['failures', 'stops', 'threads', 'answers', 'kernels', 'offsets']
  test(suite, engine_tests, args: suite, timeout: 600)
endforeach
