# The interpreter has the functions, so a module takes only the headers.
lua_dep = dependency('lua5.4', required: get_option('tests'), disabler: true)
lua_dep = lua_dep.partial_dependency(compile_args: true, includes: true).as_system()

lua_ffi = shared_module(
  'ffi',
  'ffi.c',
  custom_target(
    output: 'ffi_generic.o',
    command: [
      generate_generic, '--profile', 'plain', '--entry', 'pointers', '--prefix', 'ffi',
      '--trampolines', '1024',
    ],
  ),
  name_prefix: '',
  dependencies: [lua_dep, call_dep, dependency('gangway-c-shared'), dependency('dl')],
)
