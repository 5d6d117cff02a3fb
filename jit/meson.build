if host_machine.system() not in ['linux', 'windows'] or not is_variable('os_dep')
  jit_dep = dependency('', required: false)
  subdir_done()
endif

jit_include = include_directories('include')
jit_sees = {'include_directories': jit_include, 'dependencies': [stubgen_dep, os_dep, threads_dep]}
jit_sources = files(
  'cache_state.cc',
  'cached_callback.cc',
  'callback_pool.cc',
  'code_cache.cc',
  'code_space.cc',
  'fork_guard.cc',
  'line_allocator.cc',
  'stub_table.cc',
  'value_profile.cc',
)
jit_sources += is_windows ? files('no_gdb_symbol.cc') : files('gdb_symbol.cc', 'symbol_file.cc')
jit_lib = static_library(
  'gangway-jit',
  jit_sources,
  cpp_args: quick_args,
  kwargs: jit_sees,
  install: true,
)
jit_dep = declare_dependency(link_with: jit_lib, kwargs: jit_sees)
