# A table of only this machine's backend. Linked ahead of gangway-arch, it takes the place of the
# full table, and so keeps the other backends out of a program.
native_backend_lib = static_library(
  'gangway-arch-native',
  '../backends.cc',
  cpp_args: native_backend in backends ? ['-DGANGWAY_BACKEND_' + native_backend.to_upper()] : [],
  dependencies: assembler_dep.partial_dependency(compile_args: true, includes: true),
  install: true,
  override_options: ['unity=off'],
)
