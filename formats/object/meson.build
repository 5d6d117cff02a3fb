object_sources = files(
  'coff/coff_file.cc',
  'coff/coff_writer.cc',
  'elf/elf_file.cc',
  'elf/elf_unwind.cc',
  'elf/elf_writer.cc',
  'macho/macho_file.cc',
  'macho/macho_writer.cc',
  'generic_table_writer.cc',
  'method_table_writer.cc',
  'stub_object.cc',
)
