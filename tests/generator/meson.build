# These execute no generated code, so one architecture is enough, and it has every backend.
if meson.is_cross_build()
  subdir_done()
endif

test(
  'generator',
  executable(
    'generator_test',
    'c_function_test.cc',
    'generator_test.cc',
    'method_test.cc',
    'move_resolver_test.cc',
    'placement_test.cc',
    'profile_choices_test.cc',
    'windows_arm64_unwind_test.cc',
    cpp_args: '-DPLACEMENTS="@0@"'.format(meson.current_source_dir() / 'placements'),
    dependencies: [stubgen_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest',
  suite: 'asan',
  timeout: 300,
)

test(
  'structure',
  find_program('python3', native: true),
  args: [files('structure_test.py'), cpp.cmd_array()],
  timeout: 120,
)

if has_generic_stubs
  test(
    'bionic',
    find_program('python3', native: true),
    args: [files('bionic_test.py'), base_lib, abi_lib, assembler_lib, arch_lib, stubgen_lib, c_generator_lib, call_lib],
  )
endif

# The script builds its own copy. This one is declared so that clang-tidy sees it.
executable('many_stubs', 'many_stubs.cc', dependencies: stubgen_dep, build_by_default: false)
test(
  'checked vixl',
  find_program('checked_vixl_test'),
  args: [meson.current_build_dir() / 'vixl', stubgen_lib, arch_lib, assembler_lib, abi_lib, base_lib],
  suite: 'ci',
  timeout: 900,
)

test(
  'RISC-V encodings',
  find_program('python3', native: true),
  args: [
    files('riscv_test.py'),
    executable('riscv_forms', 'riscv_forms.cc', dependencies: arch_dep, override_options: test_options),
  ],
  timeout: 120,
)

test('porting page', find_program('python3', native: true), args: files('porting_test.py'))
