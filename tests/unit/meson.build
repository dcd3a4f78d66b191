cmocka = dependency('cmocka', required: false, disabler: true)

unit_tests = [
  'test_address_space',
  'test_call_instruction',
  'test_callers',
  'test_cfi',
  'test_containers',
  'test_cursor',
  'test_demangle',
  'test_protobuf',
  'test_public_api',
  'test_quantity',
  'test_range_map',
  'test_recorded_names',
  'test_text',
]

foreach name : unit_tests
  program = executable(name, name + '.c', dependencies: [engine, cmocka], build_by_default: false)
  test(name, program, workdir: meson.project_source_root())
endforeach
