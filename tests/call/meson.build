call_natives = shared_module('call_natives', 'natives.c', 'probes.c', dependencies: jni_dep)
box_classes = custom_target(
  input: 'Box.java',
  output: 'box_classes',
  command: [jdk / 'bin/javac', '-d', '@OUTPUT@', '@INPUT@'],
)
call_tests = {'call': 'call_test.py', 'call sequences': 'sequence_test.py'}
foreach name, script : call_tests
  test(
    name,
    output_test_python,
    args: files(script),
    env: output_test_env + {
      'BOX_CLASSES': box_classes.full_path(),
      'JDK': jdk,
      'LIBRARY': call_natives.full_path(),
      'PYTHONPATH': meson.current_source_dir() / '../output',
    },
    depends: [command_exe, call_natives, box_classes],
    timeout: 300,
  )
endforeach
