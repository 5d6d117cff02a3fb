abi_include = include_directories('include', '.')
abi_sees = {'include_directories': abi_include, 'dependencies': base_dep}
abi_quick_sources = files(
  'classifier.cc',
  'descriptor.cc',
  'placement.cc',
  'shape.cc',
)
# With the quick ones, all that takes a shape's text to its placement.
abi_shape_sources = files(
  'c_layout.cc',
  'c_shape.cc',
  'c_support.cc',
  'c_syntax.cc',
  'c_type.cc',
  'classifiers/aapcs.cc',
  'classifiers/i386.cc',
  'classifiers/riscv.cc',
  'classifiers/system_v64.cc',
  'classifiers/win64.cc',
  'list_line.cc',
  'method.cc',
  'platforms.cc',
)
abi_sources = abi_shape_sources + files(
  'classifiers/by_address.cc',
  'field_path.cc',
  'jni_names.cc',
  'layout.cc',
  'location.cc',
  'register.cc',
  'triple.cc',
  'type_words.cc',
)
abi_quick_lib = static_library(
  'gangway-abi-quick',
  abi_quick_sources,
  kwargs: abi_sees + quick,
)
abi_lib = static_library(
  'gangway-abi',
  abi_sources,
  link_whole: abi_quick_lib,
  kwargs: abi_sees + small,
  install: true,
)
abi_dep = declare_dependency(link_with: abi_lib, kwargs: abi_sees)
