call_natives = shared_module('call_natives', 'natives.c', 'probes.c', dependencies: jni_dep)
box_classes = custom_target(
  input: 'Box.java',
  output: 'box_classes',
  command: [jdk / 'bin/javac', '-d', '@OUTPUT@', '@INPUT@'],
)
call_tests = {'call': 'call_test.py', 'call sequences': 'sequence_test.py'}
if gangway_target == 'x86_64' and get_option('b_sanitize') == 'none'
  call_tests += {
    'call class path': 'class_path_test.py',
    'call libraries': 'libraries_test.py',
    'call manual': 'manual_test.py',
  }
endif
foreach name, script : call_tests
  test(
    name,
    output_test_python,
    args: files(script),
    env: output_test_env + {
      'BOX_CLASSES': box_classes.full_path(),
      'BUILD': meson.project_build_root(),
      'JDK': jdk,
      'LIBRARY': call_natives.full_path(),
      'PYTHONPATH': meson.current_source_dir() / '../output',
    },
    depends: [command_exe, call_natives, box_classes],
    timeout: 300,
  )
endforeach
