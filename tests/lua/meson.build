lua = find_program('lua5.4')
lua_test_natives = shared_module('natives', 'natives.c')
foreach memory : ['allowed', 'refused']
  test(
    'Lua module, executable memory ' + memory,
    lua,
    args: [
      files('ffi_test.lua'),
      lua_ffi.full_path(),
      lua_test_natives.full_path(),
      files('../../examples/lua_ffi/demo.lua'),
      memory,
    ],
    depends: [lua_ffi, lua_test_natives],
  )
endforeach
