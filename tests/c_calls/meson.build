c_call_test = executable(
  'c_call_test',
  'c_calls.cc',
  'c_case.cc',
  'c_downcall.cc',
  'c_source.cc',
  'c_upcall.cc',
  'differential_test.cc',
  'disputes.cc',
  'draw.cc',
  'inline_site.cc',
  'pitfall_test.cc',
  'values.cc',
  is_windows ? [] : 'guard_page_test.cc', # tests/windows has its own.
  include_directories: '../stubs',
  link_with: machine_lib,
  dependencies: [jit_dep, call_dep, gtest_dep],
  override_options: differential_options,
)
# They take longest, so they start first and the other tests share their time.
foreach name, filter : {'C differential': '*Differential*', 'C pitfalls': '-*Differential*'}
  test(
    name,
    c_call_test,
    args: '--gtest_filter=' + filter,
    protocol: 'gtest',
    suite: differential_suite,
    priority: 1,
    timeout: 0,
  )
endforeach
