if not jit_dep.found()
  host_jit_dep = jit_dep
  subdir_done()
endif

host_jit_include = include_directories('include')
host_jit_lib = static_library(
  'gangway-host-jit',
  'cached_upcalls.cc',
  'jit.cc',
  'late_overrides.cc',
  'profiled_site.cc',
  include_directories: [host_jit_include, '..'],
  dependencies: [jit_dep, host_dep],
  install: true,
)
host_jit_dep = declare_dependency(
  link_with: host_jit_lib,
  include_directories: host_jit_include,
  dependencies: [jit_dep, host_dep],
)
