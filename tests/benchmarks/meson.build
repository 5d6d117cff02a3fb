golem_python = find_program('python3', native: true)
golem_env = {
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': meson.project_source_root() / 'benchmarks',
}

test(
  'instruction counts',
  golem_python,
  args: [
    files('instruction_count_test.py'),
    gangway_target,
    find_program('gangway').full_path(),
    downcall_probe.full_path(),
  ],
  depends: downcall_probe,
  env: golem_env,
  suite: 'quick',
  timeout: 120,
)

if not is_emulated
  test(
    'bench loops',
    executable(
      'stand_in_test',
      'stand_in_test.cc',
      link_with: machine_lib,
      dependencies: [bench_dep, call_dep, gtest_dep],
      override_options: test_options,
    ),
    protocol: 'gtest',
    timeout: 300,
  )
endif

# Its profiles are for x86-64.
if gangway_target == 'x86_64' and not meson.is_cross_build()
  test(
    'bench command',
    golem_python,
    args: files('command_test.py'),
    env: output_test_env + {
      'PYTHONPATH': golem_env['PYTHONPATH'] + ':' + meson.current_source_dir() / '../output',
    },
    depends: command_exe,
    timeout: 300,
  )
endif

if not is_variable('downcall_benchmark')
  subdir_done()
endif

# It first proves that each of its loops reaches the native as often as it claims.
test(
  'downcall loops',
  downcall_benchmark,
  args: '--brief',
  timeout: 120,
)

if is_variable('c_call_benchmark')
  test('C call loops', c_call_benchmark, args: '--benchmark_min_time=0', timeout: 120)
endif

# With one burst. It checks what its calls return.
if is_variable('lua_peers')
  test(
    'Lua benchmark',
    find_program('lua5.4'),
    args: [files('../../benchmarks/lua/calls.lua'), meson.project_build_root(), '1'],
    depends: [lua_ffi, lua_peers],
  )
endif

if not meson.is_cross_build()
  test('bench reports', golem_python, args: files('report_test.py'), env: golem_env, timeout: 120)
endif

# With rounds of no length. It checks what its calls return.
foreach name, program : get_variable('jni_benchmarks', {})
  test('JNI benchmark on ' + name, program, args: [jni_benchmark_classes, '0'], timeout: 120)
endforeach
