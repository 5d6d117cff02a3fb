installed = '../../abi/include/gangway'
upcall_table_text = fs.read(installed / 'upcall_table.h')
foreach name : ['callback', 'method_table']
  upcall_table_text = upcall_table_text.replace('#include <gangway/@0@.h>\n'.format(name), '')
endforeach
configure_file(
  input: 'embedded_headers.h.in',
  output: 'embedded_headers.h',
  configuration: {
    'METHOD_TABLE': fs.read(installed / 'method_table.h'),
    'CALLBACK': fs.read(installed / 'callback.h'),
    'UPCALL_TABLE': upcall_table_text,
  },
)
header_sources = files('c_declarations.cc', 'header_file.cc', 'stub_declaration.cc')
