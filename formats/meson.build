subdir('input')
subdir('c_header')
subdir('profile')
subdir('object')
subdir('header')

# What `gen` and `show` write. stubs/ has what an object and its header must agree on.
output_include = include_directories('.', 'header', 'listing', 'object', 'stubs')
output_sources = object_sources + header_sources + files(
  'listing/disassembler.cc',
  'listing/listing.cc',
  'stubs/method_names.cc',
  'stubs/stub_set.cc',
)
output_packages = ['libelf', 'capstone', 'fmt']

output_requires = [stubgen_dep]
foreach name : output_packages
  output_requires += dependency(name, required: get_option('command'), disabler: true, include_type: 'system')
endforeach
output_sees = {'include_directories': output_include, 'dependencies': output_requires}
output_lib = static_library(
  'gangway-output',
  output_sources,
  kwargs: output_sees,
  override_options: as_one,
)
output_dep = declare_dependency(link_with: output_lib, kwargs: output_sees)
