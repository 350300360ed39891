includes = include_directories('.')
system = [dependency('threads'), meson.get_compiler('c').find_library('m', required: false)]

# Contraction would let one distance round differently in two places.
flags = ['-ffp-contract=off', '-fno-math-errno', '-Wshadow', '-Wvla', '-Wno-unused-parameter']

sources = files(
  'algorithms/pairwise.c',
  'base/arena.c',
  'base/cpu.c',
  'base/graph.c',
  host_machine.system() == 'windows' ? 'base/os_windows.c' : 'base/os_posix.c',
  'base/quantile.c',
  'base/sort.c',
  'base/thread_pool.c',
)
subdir('kernels')
subdir('spaces')
subdir('neighbors')
subdir('algorithms/tables')
subdir('algorithms/local_search')
subdir('algorithms/kmeans')
subdir('algorithms/mixtures')
subdir('algorithms/prototypes')
subdir('algorithms/medoids')
subdir('algorithms/hierarchy')
subdir('algorithms/density')
subdir('algorithms/graph')
subdir('algorithms/evaluation')

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mf16c', '-mpopcnt']
  avx512 = [
    '-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mavx512vnni', '-mavx512vpopcntdq',
  ]
  instruction_sets += {'avx2': avx2, 'avx512': avx2 + avx512}
endif

kernels = []
foreach isa, isa_flags : instruction_sets
  foreach bits : ['32', '64']
    suffix = f'f@bits@_@isa@'
    kernels += static_library(
      f'kernels_@suffix@', kernel_sources[bits],
      c_args: flags + isa_flags + [f'-DCT_REAL_BITS=@bits@', f'-DCT_SUFFIX=@suffix@'],
      gnu_symbol_visibility: 'hidden',
    )
  endforeach
endforeach
if host_machine.cpu_family() == 'aarch64' and host_machine.system() == 'linux'
  kernels += static_library(
    'kernels_f32_dotprod', 'kernels/bytes.c',
    c_args: flags + ['-march=armv8.2-a+dotprod', '-DCT_REAL_BITS=32', '-DCT_SUFFIX=f32_dotprod'],
    gnu_symbol_visibility: 'hidden',
  )
endif

engine = declare_dependency(
  link_with: static_library(
    'engine', sources,
    c_args: flags,
    link_whole: kernels,
    dependencies: system,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: includes,
  dependencies: system,
)
