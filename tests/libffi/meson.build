ffi_natives = custom_target(
  output: 'random_natives.c',
  command: [find_program('write_natives.py'), '@OUTPUT@'],
)

# It loads the adapter and libffi side by side.
test(
  'libffi',
  executable(
    'libffi_test',
    'interface_test.cc',
    'process_test.cc',
    'random_signature_test.cc',
    ffi_natives,
    cpp_args: '-DADAPTER_PATH="@0@"'.format(ffi_adapter.full_path()),
    c_args: '-Wno-psabi',
    dependencies: [gtest_dep, threads_dep, dependency('dl'), libffi_header_dep],
    override_options: test_options,
  ),
  depends: ffi_adapter,
  suite: ci_if_cross,
  protocol: 'gtest',
  timeout: 300,
)

if not meson.is_cross_build()
  test('libffi clients', find_program('clients_test.py'), args: ffi_adapter, timeout: 300)
endif
test(
  'libffi exports',
  find_program('exports_test.sh'),
  args: [ffi_adapter, meson.get_external_property('sys_root', '')],
  suite: ci_if_cross,
)
