input_fixtures = custom_target(
  'input_fixtures',
  output: 'fixtures.stamp',
  command: [find_program('make_fixtures'), meson.current_build_dir() / 'fixtures', '@OUTPUT@'],
  depend_files: files(
    'fixtures/Second.smali',
    'fixtures/java/app/Natives.java',
    'fixtures/java/dalvik/annotation/optimization/CriticalNative.java',
    'fixtures/java/dalvik/annotation/optimization/FastNative.java',
    'fixtures/smali/Empty.smali',
    'fixtures/smali/Inner.smali',
    'fixtures/smali/Natives.smali',
  ),
)

input_test = executable(
  'input_test',
  'archive_test.cc',
  'c_list_test.cc',
  'class_formats_test.cc',
  'input_property_test.cc',
  'input_test_support.cc',
  'method_list_test.cc',
  'profile_file_test.cc',
  'selection_test.cc',
  cpp_args: [
    '-DFIXTURES="@0@"'.format(meson.current_build_dir() / 'fixtures'),
    '-DFIXTURE_SOURCES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  ],
  dependencies: [input_dep, profile_file_dep, parser_properties_dep, gtest_dep],
  override_options: test_options,
)
test('input', input_test, depends: input_fixtures, protocol: 'gtest', suite: 'asan', timeout: 300)

if not meson.is_cross_build()
  foreach inputs : ['jars', 'jmods']
    test(
      'javap ' + inputs,
      find_program('javap_test.py'),
      args: [find_program('gangway'), inputs],
      suite: inputs == 'jmods' ? ['ci'] : [],
      timeout: 600,
    )
  endforeach
endif
