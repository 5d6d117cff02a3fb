assembler_include = include_directories('include', '.')
assembler_sources = files(
  'branch.cc',
  'copies.cc',
  'dwarf.cc',
  'ehabi.cc',
  'frames.cc',
  'macro_assembler.cc',
  'move_resolver.cc',
  'unwind_tables.cc',
  'windows_unwind.cc',
)
assembler_lib = static_library(
  'gangway-assembler',
  assembler_sources,
  cpp_args: inlining_args,
  include_directories: assembler_include,
  dependencies: abi_dep,
  install: true,
)
assembler_dep = declare_dependency(
  link_with: assembler_lib,
  include_directories: assembler_include,
  dependencies: abi_dep,
)
install_subdir('include/gangway', install_dir: get_option('includedir'))
