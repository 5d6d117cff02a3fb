c_api_include = include_directories('include')

# A library of its own even in a unity build, so that a program that only generates bytes links
# nothing of the code cache.
c_generator_lib = static_library(
  'gangway-c-generator',
  'c_errors.cc',
  'c_generator.cc',
  'profile_keys.cc',
  include_directories: c_api_include,
  dependencies: stubgen_dep,
)

c_no_cache_source = files('c_no_cache.cc')
c_api_requires = jit_dep.found() ? jit_dep : stubgen_dep
c_api_lib = static_library(
  'gangway-c',
  jit_dep.found() ? 'c_cache.cc' : c_no_cache_source,
  link_whole: c_generator_lib,
  include_directories: c_api_include,
  dependencies: c_api_requires,
  install: true,
)
c_api_dep = declare_dependency(
  link_with: c_api_lib,
  include_directories: c_api_include,
  dependencies: c_api_requires,
)
install_subdir('include/gangway', install_dir: get_option('includedir'))
