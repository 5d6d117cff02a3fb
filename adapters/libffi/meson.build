libffi_feature = get_option('libffi').require(
  jit_dep.found() and native_backend in backends,
  error_message: 'it needs the code cache, and the backend of this machine',
)
libffi_dep = dependency('libffi', version: '>=3.4', required: libffi_feature, include_type: 'system')
if not libffi_dep.found()
  subdir_done()
endif

# Clients are compiled against libffi's own header, so it defines the binary interface here too.
libffi_header_dep = libffi_dep.partial_dependency(compile_args: true, includes: true)

ffi_adapter = shared_library(
  'gangway-ffi',
  'calls.cc',
  'closures.cc',
  'lowering.cc',
  'raw.cc',
  'stubs.cc',
  'types.cc',
  cpp_args: inlining_args,
  dependencies: [jit_dep, libffi_header_dep],
  # Prepared calls point into it for ever, so it cannot be unloaded.
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'exports.map',
  install: true,
)
