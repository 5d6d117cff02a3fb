libffi_feature = get_option('libffi').require(
  has_generic_stubs and host_machine.system() == 'linux' and native_backend != 'riscv64',
  error_message: 'it needs Linux on x86 or ARM, the command, and the backend of this machine',
)
libffi_dep = dependency('libffi', version: '>=3.4', required: libffi_feature, include_type: 'system')
if not libffi_dep.found()
  subdir_done()
endif

# Clients are compiled against libffi's own header, so it defines the binary interface here too.
libffi_header_dep = libffi_dep.partial_dependency(compile_args: true, includes: true)

ffi_adapter = shared_library(
  'gangway-ffi',
  ['calls.cc', 'closures.cc', 'passing.cc', 'raw.cc', 'tables.cc', 'trampolines.cc', 'types.cc'],
  custom_target(
    output: 'ffi_generic.o',
    command: [generate_generic, '--profile', 'plain', '--entry', 'pointers', '--prefix', 'gangway_ffi'],
  ),
  # Loading a C++ library would take longer than all the rest. Exceptions still pass through.
  cpp_args: [inlining_args, '-fno-exceptions', '-funwind-tables'],
  include_directories: base_include,
  override_options: as_one + ['b_lto=false'],
  dependencies: [call_dep, threads_dep, libffi_header_dep],
  # Prepared calls point into it for ever, so it cannot be unloaded.
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-z,nodelete,-Bsymbolic-functions',
  ],
  link_depends: 'exports.map',
  install: true,
)
