parser_properties_dep = declare_dependency(
  link_with: static_library(
    'parser-properties',
    'parser_properties.cc',
    dependencies: class_file_dep,
  ),
  include_directories: '.',
)

# Only scripts/fuzz builds these, with clang. Every build declares them, so that clang-tidy sees them.
foreach parser : ['class', 'dex', 'list', 'descriptor', 'c_signature']
  executable(
    parser + '_fuzzer',
    parser + '_fuzzer.cc',
    dependencies: parser_properties_dep,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
