# It needs no archive library, so the tests of cross builds use it too.
class_description_source = files('class_description.cc')

class_path_dep = dependency('', required: false)
if not host_jit_dep.found() or not input_dep.found()
  subdir_done()
endif

class_path_include = include_directories('include')
class_path_lib = static_library(
  'gangway-class-path',
  class_description_source,
  'class_index.cc',
  'class_path.cc',
  include_directories: [class_path_include, '..'],
  dependencies: [host_dep, input_dep],
  install: true,
)
class_path_dep = declare_dependency(
  link_with: class_path_lib,
  include_directories: class_path_include,
  dependencies: host_dep,
)
