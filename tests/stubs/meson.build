cc = meson.get_compiler('c')
stub_triple = run_command(cc.cmd_array(), '-dumpmachine', check: true).stdout().strip()
stub_gcc = find_program(stub_triple.replace('-pc-', '-') + '-gcc', native: true)
stub_clang = find_program('clang-16', native: true)

if is_windows
  machine_sources = files(
    'library_windows.cc',
    'machine_switch_windows.S',
    'system_windows.cc',
    'unwind_watch_windows.cc',
  )
  machine_dep = os_dep
else
  machine_sources = files('library.cc', 'machine_switch.S', 'system_linux.cc')
  machine_dep = [dylib_dep, dependency('dl')]
  if dylib_dep.found() or gangway_target == 'x86'
    # This half of the format needs no library.
    machine_sources += files('../../formats/profile/profile_writer.cc')
    machine_dep += declare_dependency(
      include_directories: profile_file_include,
      compile_args: '-DGANGWAY="@0@"'.format(build_generator.full_path()),
    )
  endif
endif

machine_lib = static_library(
  'machine',
  'compiled_code.cc',
  'installer.cc',
  'machine.cc',
  'mock_entry_points.cc',
  'mock_heap.cc',
  'mock_runtime.cc',
  'mock_steps.cc',
  'random_choices.cc',
  'random_profiles.cc',
  'stub_objects.cc',
  machine_sources,
  cpp_args: [
    '-DGCC="@0@"'.format(stub_gcc.full_path()),
    '-DCLANG="@0@"'.format(stub_clang.full_path()),
    '-DTRIPLE="@0@"'.format(stub_triple),
    '-DWORK_FOLDER="@0@"'.format(meson.current_build_dir()),
  ],
  dependencies: [jit_dep, call_dep, machine_dep],
  override_options: differential_options,
)

stub_test = executable(
  'stub_test',
  'call_case.cc',
  'call_inline.cc',
  'call_stub.cc',
  'campaign.cc',
  'differential_test.cc',
  'pitfall_test.cc',
  'small_runtime_test.cc',
  link_with: machine_lib,
  dependencies: [jit_dep, call_dep, gtest_dep],
  override_options: differential_options,
)
# They take longest, so they start first and the other tests share their time.
foreach name, filter : {'differential': '*Differential*', 'pitfalls': '-*Differential*'}
  test(
    name,
    stub_test,
    args: '--gtest_filter=' + filter,
    protocol: 'gtest',
    suite: differential_suite,
    priority: 1,
    timeout: 0,
  )
endforeach

test('longjmp from a handler', own_runtime_unwind, suite: 'quick')
