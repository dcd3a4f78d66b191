harness = static_library(
  'harness',
  'files.c',
  'harness.c',
  'naming.c',
  'support.c',
  'targets/binaries.c',
  'targets/cache.c',
  'targets/names.c',
  'targets/readers.c',
  'targets/snapshot.c',
  c_args: '-DFUZZ_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: engine.partial_dependency(compile_args: true, includes: true),
)
guards = '-Wl,--wrap=tsym_file_map,--wrap=tsym_mapped_file_deinit'

executable(
  'fuzzer',
  'libfuzzer.c',
  link_with: harness,
  link_args: [guards, '-fsanitize=fuzzer'],
  dependencies: engine,
  build_by_default: false,
)
executable(
  'replay',
  'replay.c',
  link_with: harness,
  link_args: guards,
  dependencies: engine,
  build_by_default: get_option('b_sanitize').contains('address'),
)
