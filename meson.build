project(
  'coterie', 'c',
  version: run_command(
    find_program('python3'), '-c',
    'import sys; print(open(sys.argv[1]).read().split("__version__ = ")[1].split()[0][1:-1])',
    'src/coterie/__init__.py',
    check: true,
  ).stdout().strip(),
  meson_version: '>=1.4',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2'],
)

subdir('csrc')
if get_option('engine_tests')
  subdir('tests/c')
else
  add_languages('cython', native: false)
  subdir('src')
endif
