# A cross file may say that its sysroot lacks the libraries that some examples and tests call.
has_test_libraries = meson.get_external_property('has_libraries', true)

subdir('own_runtime')
if host_dep.found()
  subdir('fuzz_jni')
  subdir('late_safepoint')
endif
if host_dep.found() and has_test_libraries
  subdir('lz4_round_trip')
endif
# A cross build relies on the build machine's command to read headers.
reads_c_headers = c_headers.allowed() or meson.is_cross_build()
if host_dep.found() and reads_c_headers and has_test_libraries
  subdir('bouncing_ball')
endif
if host_jit_dep.found()
  subdir('tiny_jit')
endif
# A sanitizer's runtime cannot be loaded into an interpreter that has started without it.
runs_lua = not meson.is_cross_build() and get_option('b_sanitize') == 'none'
if runs_lua and is_variable('call_dep') and is_variable('c_shared_lib')
  subdir('lua_ffi')
endif
