project(
  'coterie', 'c',
  version: run_command(
    'sed', '-n', 's/^__version__ = "\\(.*\\)"/\\1/p', 'src/coterie/__init__.py',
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
