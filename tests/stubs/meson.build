cc = meson.get_compiler('c')
stub_triple = run_command(cc.cmd_array(), '-dumpmachine', check: true).stdout().strip()
stub_gcc = find_program(stub_triple.replace('-pc-', '-') + '-gcc', native: true)
stub_clang = find_program('clang-16', native: true)

machine_lib = static_library(
  'machine',
  'library.cc',
  'machine.cc',
  'machine_switch.S',
  'mock_paths.cc',
  'random_choices.cc',
  'system_linux.cc',
  cpp_args: [
    '-DGCC="@0@"'.format(stub_gcc.full_path()),
    '-DCLANG="@0@"'.format(stub_clang.full_path()),
    '-DTRIPLE="@0@"'.format(stub_triple),
    '-DWORK_FOLDER="@0@"'.format(meson.current_build_dir()),
  ],
  dependencies: [stubgen_dep, dylib_dep],
  override_options: test_options,
)

stub_test = executable(
  'stub_test',
  'call_case.cc',
  'call_inline.cc',
  'call_stub.cc',
  'campaign.cc',
  'compiled_code.cc',
  'differential_test.cc',
  'mock_entry_points.cc',
  'mock_heap.cc',
  'mock_runtime.cc',
  'mock_steps.cc',
  'pitfall_test.cc',
  'random_profiles.cc',
  'small_runtime_test.cc',
  link_with: machine_lib,
  dependencies: [jit_dep, gtest_dep, dependency('dl')],
  override_options: test_options,
)
foreach name, filter : {'differential': '*Differential*', 'pitfalls': '-*Differential*'}
  test(name, stub_test, args: '--gtest_filter=' + filter, protocol: 'gtest', timeout: 0)
endforeach
