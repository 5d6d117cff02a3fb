# What every layer needs, and what knows nothing of calls: results, errors and text.
cpp.has_header('utf8cpp/utf8.h', required: true)

base_include = include_directories('include', '.')
base_sources = files('java_text.cc', 'text.cc')
base_lib = static_library(
  'gangway-base',
  base_sources,
  include_directories: base_include,
  kwargs: small,
  install: true,
)
base_dep = declare_dependency(link_with: base_lib, include_directories: base_include)
