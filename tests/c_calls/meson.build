c_call_test = executable(
  'c_call_test',
  'c_call_test.cc',
  'c_runtime.cc',
  'c_source.cc',
  'downcall_runtime.cc',
  'inline_site.cc',
  'upcall_runtime.cc',
  'values.cc',
  is_windows ? [] : 'guard_page_test.cc', # tests/windows has its own.
  '../stubs/random_profiles.cc',
  include_directories: '../stubs',
  link_with: machine_lib,
  dependencies: [jit_dep, gtest_dep],
  override_options: differential_options,
)
foreach name, filter : {'C differential': '*Differential*', 'C pitfalls': '-*Differential*'}
  test(name, c_call_test, args: '--gtest_filter=' + filter, protocol: 'gtest', timeout: 0)
endforeach
