python = import('python').find_installation(pure: false)

# The generated C is long and does little. Builds for testing, which are frequent, leave it plain.
for_testing = get_option('debug') or get_option('optimization') in ['0', '1']
glue = for_testing ? ['optimization=0', 'debug=false'] : ['optimization=2']

# threadpoolctl finds a library by the start of its file name, so this one's is distinctive.
python.extension_module(
  '_coterie_engine', 'coterie/_native/_coterie_engine.pyx',
  dependencies: engine,
  limited_api: '3.11',
  override_options: glue + ['warning_level=1'],
  subdir: 'coterie/_native',
  install: true,
)

# Only modules and types are installed: no Cython source, cache or stray file.
list_others = '''
import pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    if path.suffix not in (".py", ".pyi", ".typed"):
        print(path.relative_to(sys.argv[1]))
'''
others = run_command(
  python, '-c', list_others, meson.current_source_dir() / 'coterie',
  check: true,
).stdout().splitlines()

install_subdir(
  'coterie',
  exclude_files: others,
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
)
