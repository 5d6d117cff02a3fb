configure_file(
  input: 'method_table_text.h.in',
  output: 'method_table_text.h',
  configuration: {'TEXT': fs.read('../../abi/include/gangway/method_table.h')},
)
header_sources = files('header_file.cc')
