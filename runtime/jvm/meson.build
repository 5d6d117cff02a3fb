jvm_dep = class_path_dep
if not class_path_dep.found()
  subdir_done()
endif

jvm_include = include_directories('include')
jvm_lib = static_library(
  'gangway-jvm',
  'invocation.cc',
  'jvm_library.cc',
  'vm_options.cc',
  include_directories: [jvm_include, '..'],
  dependencies: class_path_dep,
  install: true,
)
jvm_dep = declare_dependency(
  link_with: jvm_lib,
  include_directories: jvm_include,
  dependencies: class_path_dep,
)
