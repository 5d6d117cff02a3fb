method_table_text = configure_file(
  input: 'method_table_text.h.in',
  output: 'method_table_text.h',
  configuration: {'TEXT': fs.read('../../abi/include/gangway/method_table.h')},
)
output_include = include_directories('.')
output_sources = files(
  'elf_file.cc',
  'header_file.cc',
  'listing.cc',
  'method_names.cc',
  'object_file.cc',
  'output_files.cc',
  'stub_set.cc',
  'table_sections.cc',
)
output_packages = ['libelf', 'capstone', 'fmt']

output_requires = [stubgen_dep]
foreach name : output_packages
  output_requires += dependency(name, required: get_option('command'), disabler: true, include_type: 'system')
endforeach
output_lib = static_library(
  'gangway-output',
  output_sources,
  include_directories: output_include,
  dependencies: output_requires,
)
output_dep = declare_dependency(
  link_with: output_lib,
  include_directories: output_include,
  dependencies: output_requires,
)
