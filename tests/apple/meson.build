# Code for macOS, and for Windows on arm64, runs in a Linux process that loads what lld has linked.
dylib_dep = dependency('', required: false)
if gangway_target not in ['arm64', 'x86_64']
  subdir_done()
endif

dylib_dep = declare_dependency(
  link_with: static_library('dylib', 'dll.cc', 'dylib.cc', override_options: test_options),
  include_directories: '.',
  compile_args: [
    '-DLD64="@0@"'.format(find_program('ld64.lld-16', native: true).full_path()),
    '-DLLD_LINK="@0@"'.format(find_program('lld-link-16', native: true).full_path()),
    '-DDLL_IMPORTS="@0@"'.format(meson.current_source_dir() / 'libc.def'),
  ],
  dependencies: dependency('dl'),
)
loaded_env = output_test_env + {'PYTHONPATH': meson.current_source_dir() / '../output'}
if not meson.is_cross_build()
  show_generic = executable('show_generic', 'show_generic.cc', dependencies: output_dep, override_options: test_options)
  test(
    'unwind tables of other systems',
    output_test_python,
    args: [files('unwind_test.py'), show_generic],
    env: loaded_env,
    timeout: 300,
  )
endif
run_dylib = executable('run_dylib', 'run_dylib.cc', dependencies: dylib_dep, override_options: test_options)
test(
  'Apple objects',
  output_test_python,
  args: [files('object_test.py'), run_dylib],
  env: loaded_env,
  suite: 'quick',
  timeout: 300,
)
if gangway_target != 'arm64'
  subdir_done()
endif
test(
  'Windows objects',
  output_test_python,
  args: [files('windows_test.py'), run_dylib],
  env: loaded_env,
  suite: 'quick',
  timeout: 300,
)
test(
  'Apple portability',
  output_test_python,
  args: [files('portability_test.py'), base_lib, abi_lib, assembler_lib, arch_lib, stubgen_lib, c_generator_lib],
)
