project(
  'coterie', 'c', 'cython',
  meson_version: '>=1.4',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2'],
)

subdir('csrc')
subdir('src')
