input_include = include_directories('.')
class_file_sources = files(
  'class_file.cc',
  'dex_file.cc',
  'method_list.cc',
  'method_selector.cc',
  'method_rules.cc',
  'text_file.cc',
)
input_sources = files(
  'class_stores.cc',
  'header_rows.cc',
  'input_walker.cc',
  'inputs.cc',
  'jar_manifest.cc',
  'method_merger.cc',
  'zip_archive.cc',
)

# Only what uses them builds these libraries, unless they are installed for the class path.
zlib_dep = dependency('zlib', required: get_option('command').enabled())
serves_class_path = zlib_dep.found() and host_machine.system() == 'linux'

# The parsers of class files, dex files and lists. They need no zlib, so cross builds have them too.
class_file_lib = static_library(
  'gangway-class-file',
  class_file_sources,
  dependencies: abi_dep,
  override_options: as_one,
  build_by_default: false,
  install: serves_class_path,
)
class_file_dep = declare_dependency(
  link_with: class_file_lib,
  include_directories: input_include,
  dependencies: abi_dep,
)

# Not found, and so is profile_file_dep, without zlib.
input_dep = dependency('', required: false)
if zlib_dep.found() and cpp.has_header('utf8cpp/utf8.h', required: get_option('command').enabled())
  input_lib = static_library(
    'gangway-input',
    input_sources,
    dependencies: [class_file_dep, zlib_dep],
    override_options: as_one,
    build_by_default: false,
    install: serves_class_path,
  )
  input_dep = declare_dependency(link_with: input_lib, dependencies: class_file_dep)
endif
