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

# It has a folder of its own, so that no program gets it in the place of a real JVM unasked. Fork
# hooks and threads point into it, so it cannot be unloaded.
jvm_shared_lib = shared_library(
  'jvm',
  link_whole: jvm_lib,
  dependencies: class_path_dep,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-z,nodelete,-Bsymbolic-functions,--gc-sections',
  ],
  link_depends: 'exports.map',
  install: true,
  install_dir: 'lib/gangway',
)
