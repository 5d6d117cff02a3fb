input_include = include_directories('.')
class_file_sources = files(
  'class_file.cc',
  'dex_file.cc',
  'input_format.cc',
  'java_text.cc',
  'method_list.cc',
  'method_selector.cc',
  'method_rules.cc',
  'text_file.cc',
)
input_sources = files(
  'input_walker.cc',
  'inputs.cc',
  'method_merger.cc',
  'zip_archive.cc',
)

# The parsers of class files, dex files and lists. They need no archive library, so cross builds
# have them too. They are compiled only if something uses them, as the class path does.
zlib_dep = dependency('', required: false)
if host_machine.system() == 'linux'
  zlib_dep = dependency('zlib', required: get_option('command').enabled())
endif
class_file_lib = static_library(
  'gangway-class-file',
  class_file_sources,
  dependencies: abi_dep,
  build_by_default: false,
  install: zlib_dep.found(),
)
class_file_dep = declare_dependency(
  link_with: class_file_lib,
  include_directories: input_include,
  dependencies: abi_dep,
)

# Not found, and so is profile_file_dep, when the command is not built.
input_dep = dependency('', required: false)
libzip_dep = dependency('libzip', required: get_option('command'))
if libzip_dep.found() and cpp.has_header('utf8cpp/utf8.h', required: get_option('command'))
  input_dep = declare_dependency(
    link_with: static_library(
      'gangway-input',
      input_sources,
      dependencies: [class_file_dep, libzip_dep],
    ),
    dependencies: class_file_dep,
  )
endif
