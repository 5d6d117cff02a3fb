call_natives = shared_module('call_natives', 'natives.c', 'probes.c', dependencies: jni_dep)
throwers = shared_module('throwers', 'throwers.cc', dependencies: threads_dep)
# With a C++ runtime of its own, as libraries that ship inside jars have.
private_throwers = shared_module(
  'private_throwers',
  objects: throwers.extract_all_objects(recursive: false),
  link_language: 'cpp',
  link_args: ['-static-libstdc++', '-Wl,--exclude-libs,ALL'],
  dependencies: threads_dep,
)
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
      'FORBID_GENERATED_CODE': forbid_generated_code.full_path(),
      'JDK': jdk,
      'LIBRARY': call_natives.full_path(),
      'THROWERS': throwers.full_path() + ':' + private_throwers.full_path(),
      'PYTHONPATH': meson.current_source_dir() / '../output',
    },
    depends: [command_exe, call_natives, throwers, private_throwers, box_classes, forbid_generated_code],
    timeout: 300,
  )
endforeach
