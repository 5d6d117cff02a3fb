assembler_include = include_directories('include', '.')
assembler_sees = {'include_directories': assembler_include, 'dependencies': abi_dep}
assembler_quick_sources = files(
  'copies.cc',
  'dwarf.cc',
  'frames.cc',
  'macro_assembler.cc',
  'move_resolver.cc',
)
assembler_sources = files(
  'branch.cc',
  'ehabi.cc',
  'unwind_tables.cc',
  'windows_arm64_unwind.cc',
  'windows_unwind.cc',
)
assembler_quick_lib = static_library(
  'gangway-assembler-quick',
  assembler_quick_sources,
  kwargs: assembler_sees + quick,
)
assembler_lib = static_library(
  'gangway-assembler',
  assembler_sources,
  link_whole: assembler_quick_lib,
  kwargs: assembler_sees + small,
  install: true,
)
assembler_dep = declare_dependency(link_with: assembler_lib, kwargs: assembler_sees)
