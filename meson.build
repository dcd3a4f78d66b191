project(
  'tracesym',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DTSYM_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
    '-fno-omit-frame-pointer',
  ),
  language: 'c',
)

# docs/architecture.md gives the reason for each.
libraries = [
  dependency('threads'),
  dependency('libelf'),
  dependency('zlib'),
  dependency('libzstd'),
  dependency('liblzma'),
  dependency('liblz4'),
  dependency('libpcre2-8'),
  dependency('jansson'),
  dependency('libisal'),
  cc.find_library('deflate', has_headers: 'libdeflate.h'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  cc.find_library('dl', required: false),
  cc.find_library('m'),
  # Headers only: xxHash is inlined, and the others are loaded on first use.
  dependency('libxxhash').partial_dependency(compile_args: true),
  dependency('babeltrace2').partial_dependency(compile_args: true),
  dependency('libarchive').partial_dependency(compile_args: true),
  dependency('libtraceevent').partial_dependency(compile_args: true),
  dependency('libdebuginfod').partial_dependency(compile_args: true),
]

isolated_demanglers = []
foreach archive, function : {'libc++abi.a': '__cxa_demangle', 'libiberty.a': 'dlang_demangle'}
  isolated_demanglers += custom_target(
    output: function + '.o',
    command: [
      find_program('scripts/isolate-demangler'),
      '@OUTPUT@',
      archive,
      function,
      meson.get_external_property('sys_root', '/'),
      cc.cmd_array(),
    ],
  )
endforeach

subdir('viewer')
subdir('src')

tracesym = executable('tracesym', cli_sources, dependencies: engine, install: true)

install_headers('include/tracesym/tracesym.h', subdir: 'tracesym')
install_subdir('docs', install_dir: get_option('datadir') / 'doc/tracesym', strip_directory: true)
import('pkgconfig').generate(
  name: 'tracesym',
  description: 'Names addresses, and reads traces as named call stacks',
  libraries: ['-L${libdir}', '-ltracesym'],
  # Not "Requires.private", which would make users of the shared library install these headers.
  libraries_private: '-lelf -ldeflate -lisal -lz -lzstd -llzma -llz4 -lpcre2-8 -ljansson -liberty -ldl -lm -pthread'.split(),
)

subdir('packaging')
subdir('tests/unit')
subdir('fuzz')
