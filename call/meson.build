if not has_generic_stubs
  subdir_done()
endif

plain_generic_object = custom_target(
  output: 'plain_generic.o',
  command: [generate_generic, '--profile', 'plain', '--entry', 'pointers', '--prefix', 'gangway_plain'],
)

call_include = include_directories('include')
call_table_sources = files('downcall_table.cc', 'move_list.cc', 'table.cc', 'table_builder.cc', 'upcall_table.cc')
call_sources = files('call.cc') + call_table_sources
# It is optimised for size, but for small functions and copies, which would cost most time.
call_args = cpp.get_supported_arguments('-mstringop-strategy=libcall')
# preparing.h says why. A later gcc needs a look at what it leaves undefined.
call_stands_alone = cpp.get_id() == 'gcc' and cpp.version().version_compare('<17') and get_option('b_sanitize') == 'none'
if call_stands_alone
  call_sources += [files('arena.cc', 'no_type_words.cc'), base_sources, abi_shape_sources, abi_quick_sources]
  call_args += ['-fwhole-program', '-fno-exceptions', '-fno-rtti', '-funwind-tables', '--param=max-inline-insns-size=8']
  call_args += ['-U_GLIBCXX_ASSERTIONS', '-fno-lto', '-include', meson.current_source_dir() / 'preparing.h']
endif
call_lib = static_library(
  'gangway-call',
  call_sources,
  plain_generic_object,
  cpp_args: call_args,
  include_directories: [call_include, abi_include, base_include],
  override_options: as_one + ['optimization=s'],
  install: true,
)
call_archives = call_stands_alone ? [call_lib] : [call_lib, abi_lib, base_lib]
call_dep = declare_dependency(link_with: call_archives, include_directories: [call_include, abi_include])
