if not jit_dep.found()
  subdir_done()
endif

c_api_include = include_directories('include')
c_api_lib = static_library(
  'gangway-c',
  'c_api.cc',
  'profile_keys.cc',
  include_directories: c_api_include,
  dependencies: jit_dep,
  install: true,
)
c_api_dep = declare_dependency(
  link_with: c_api_lib,
  include_directories: c_api_include,
  dependencies: jit_dep,
)
install_subdir('include/gangway', install_dir: get_option('includedir'))
