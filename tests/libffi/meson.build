ffi_natives = custom_target(
  output: 'random_natives.c',
  command: [find_program('write_natives.py'), '@OUTPUT@'],
)

ffi_described = custom_target(
  output: 'described_natives.c',
  command: [find_program('write_described.py'), '@OUTPUT@'],
)

# A cross file gives only C++ the folders that hold <ffi.h>.
ffi_c_args = meson.is_cross_build() ? get_option('cpp_args') : []

# It loads the adapter and libffi side by side.
test(
  'libffi',
  executable(
    'libffi_test',
    'described_test.cc',
    'interface_test.cc',
    'process_test.cc',
    'random_signature_test.cc',
    ffi_described,
    ffi_natives,
    cpp_args: '-DADAPTER_PATH="@0@"'.format(ffi_adapter.full_path()),
    c_args: [ffi_c_args, '-Wno-psabi'],
    dependencies: [gtest_dep, threads_dep, dependency('dl'), libffi_header_dep],
    override_options: test_options,
  ),
  depends: ffi_adapter,
  protocol: 'gtest',
  timeout: 300,
)

ffi_guest = executable(
  'guest',
  'guest.c',
  c_args: ffi_c_args,
  export_dynamic: true,
  link_with: ffi_adapter,
  dependencies: [threads_dep, dependency('dl'), libffi_header_dep],
)
ffi_plugin = shared_module('plugin', 'plugin.c')
ffi_scenes = ['loader\'s lock', 'pending dlerror', 'small stack']
# qemu has no such limits, and a sanitizer cannot live under them.
if native_backend in ['x86', 'x86_64'] and get_option('b_sanitize') == 'none'
  ffi_scenes += ['few addresses', 'no new code', 'only anonymous code', 'only files', 'only memory files']
endif
foreach scene : ffi_scenes
  test('libffi with ' + scene, ffi_guest, args: [scene, ffi_plugin], timeout: 120)
endforeach

if not meson.is_cross_build()
  test('libffi clients', find_program('clients_test.py'), args: ffi_adapter, timeout: 300)
endif
test(
  'libffi exports',
  find_program('exports_test.sh'),
  args: [ffi_adapter, meson.get_external_property('sys_root', ''), call_stands_alone.to_string()],
)
