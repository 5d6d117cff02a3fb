abi_include = include_directories('include', '.')
abi_sources = files(
  'c_syntax.cc',
  'c_type.cc',
  'classifier.cc',
  'classifiers/aapcs.cc',
  'classifiers/by_address.cc',
  'classifiers/i386.cc',
  'classifiers/riscv.cc',
  'classifiers/system_v64.cc',
  'classifiers/win64.cc',
  'descriptor.cc',
  'field_path.cc',
  'jni_names.cc',
  'layout.cc',
  'list_line.cc',
  'location.cc',
  'method.cc',
  'placement.cc',
  'platforms.cc',
  'register.cc',
  'shape.cc',
  'triple.cc',
)
abi_lib = static_library(
  'gangway-abi',
  abi_sources,
  cpp_args: inlining_args,
  include_directories: abi_include,
  dependencies: base_dep,
  install: true,
)
abi_dep = declare_dependency(link_with: abi_lib, include_directories: abi_include, dependencies: base_dep)
install_subdir('include/gangway', install_dir: get_option('includedir'))
