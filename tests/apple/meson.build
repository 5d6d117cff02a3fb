# Apple's code runs in an arm64 Linux process, which loads the dylibs that ld64.lld links.
dylib_dep = dependency('', required: false)
if gangway_target != 'arm64'
  subdir_done()
endif

dylib_dep = declare_dependency(
  link_with: static_library('dylib', 'dylib.cc', override_options: test_options),
  include_directories: '.',
  compile_args: '-DLD64="@0@"'.format(find_program('ld64.lld-16', native: true).full_path()),
  dependencies: dependency('dl'),
)
run_dylib = executable('run_dylib', 'run_dylib.cc', dependencies: dylib_dep, override_options: test_options)
test(
  'Apple objects',
  output_test_python,
  args: [files('object_test.py'), run_dylib],
  env: output_test_env + {'PYTHONPATH': meson.current_source_dir() / '../output'},
  timeout: 300,
)
test(
  'Apple portability',
  output_test_python,
  args: [files('portability_test.py'), base_lib, abi_lib, assembler_lib, arch_lib, stubgen_lib, c_generator_lib],
)
