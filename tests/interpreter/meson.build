interpreter_classes = custom_target(
  input: ['Opcodes.java', 'Cases.java', 'other/Base.java'],
  output: 'classes',
  command: [find_program('make_classes.py'), jdk, '@OUTPUT@', '@INPUT@'],
)
damaged_class_dep = declare_dependency(
  link_with: static_library(
    'damaged-class',
    '../fuzz/damaged_class.cc',
    class_path_dep.found() ? [] : class_description_source,
    include_directories: '../../runtime',
    dependencies: [host_dep, class_file_dep],
  ),
  include_directories: '../../runtime',
  dependencies: [class_path_dep, host_dep, class_file_dep],
)
interpreter_test = executable(
  'interpreter_test',
  'interpreter_test.cc',
  class_path_dep.found() ? 'jdk_test.cc' : [],
  cpp_args: [
    '-DGANGWAY_CLASSES="@0@"'.format(interpreter_classes.full_path()),
    '-DGANGWAY_JAVA_BASE="@0@"'.format(jdk / 'jmods/java.base.jmod'),
    '-DGANGWAY_DAMAGED_METHODS=@0@'.format(is_emulated ? 100 : 500),
  ],
  dependencies: [damaged_class_dep, gtest_dep],
  override_options: test_options,
)
foreach name, selection : {
  'interpreter': {'filter': '-InterpreterThreads.*', 'suite': ['asan']},
  'interpreter threads': {'filter': 'InterpreterThreads.*', 'suite': ['asan', 'tsan']},
}
  test(
    name,
    interpreter_test,
    args: ['--gtest_filter=' + selection['filter'], '--gtest_brief=1'],
    depends: interpreter_classes,
    suite: selection['suite'],
    protocol: 'gtest',
    timeout: 600,
  )
endforeach

# As with the parsers' fuzzers, only scripts/fuzz builds it.
executable(
  'bytecode_fuzzer',
  '../fuzz/bytecode_fuzzer.cc',
  dependencies: damaged_class_dep,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false,
)
