profile_file_include = include_directories('.')
profile_file_sources = files('profile_reader.cc', 'profile_writer.cc')

profile_file_dep = dependency('', required: false)
toml_dep = dependency('tomlplusplus', required: get_option('command'))
if toml_dep.found() and input_dep.found()
  profile_file_dep = declare_dependency(
    link_with: static_library(
      'gangway-profile-file',
      profile_file_sources,
      dependencies: [stubgen_dep, class_file_dep, toml_dep],
    ),
    include_directories: profile_file_include,
    dependencies: stubgen_dep,
  )
endif
