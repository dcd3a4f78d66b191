data = get_option('datadir')

install_data(
  'completions/tracesym.bash',
  rename: 'tracesym',
  install_dir: data / 'bash-completion/completions',
)
install_data('completions/_tracesym', install_dir: data / 'zsh/vendor-completions')
install_data('completions/tracesym.fish', install_dir: data / 'fish/vendor_completions.d')
install_man('man/libtracesym.3')

# The other manual pages are made by running the program.
if not meson.is_cross_build()
  pages = ['tracesym.1']
  foreach command : [
    'addr', 'annotate', 'cache', 'check', 'compat', 'diff', 'doctor', 'dump', 'export', 'flame',
    'fold', 'image', 'ps', 'record', 'snapshot', 'stack', 'symbolize', 'top',
  ]
    pages += 'tracesym-@0@.1'.format(command)
  endforeach
  custom_target(
    'manual',
    output: pages,
    command: [find_program('python3'), files('man/from_help.py'), tracesym, '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

# Off PATH, so that nobody gets our addr2line without asking for it.
compat_folder = get_option('libexecdir') / 'tracesym/compat'
foreach name : [
  'addr2line',
  'atos',
  'find_runtime_symbols', 'find_runtime_symbols.py',
  'llvm-symbolizer',
  'lwproctrace-dump', 'lwproctrace-dump.py',
  'parse-callstack', 'parse-callstack.py',
  'perf-read-image', 'perf-read-image.bash',
  'prepare_symbol_info', 'prepare_symbol_info.py',
  'stackcollapse-sample', 'stackcollapse-sample.py',
]
  install_symlink(
    name,
    install_dir: compat_folder,
    pointing_to: get_option('prefix') / get_option('bindir') / 'tracesym',
  )
endforeach
