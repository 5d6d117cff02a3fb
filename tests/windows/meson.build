test(
  'windows',
  executable(
    'windows_test',
    'cache_test.cc',
    'trace_test.cc',
    'unwind_table_test.cc',
    dependencies: [c_api_dep, trace_dep, gtest_dep],
  ),
  protocol: 'gtest',
  timeout: 300,
)

foreach test_name, name : {'c_api': 'c_api', 'c_api_shapes': 'shapes'}
  test(
    test_name,
    executable(
      name + '_test',
      '../c' / name + '_test.c',
      dependencies: c_api_dep,
      override_options: ['c_std=c99'],
    ),
    timeout: 300,
  )
endforeach

# A program among its arguments is what makes Meson tell a script how to run such programs.
test(
  'link',
  find_program('python3', native: true),
  args: [files('link_test.py'), own_runtime],
  env: {
    'PYTHONDONTWRITEBYTECODE': '1',
    'PYTHONPATH': meson.current_source_dir() / '../output',
    'GANGWAY': find_program('gangway').full_path(),
    'CC': '\n'.join(cc.cmd_array()),
  },
  suite: 'quick',
  timeout: 300,
)
