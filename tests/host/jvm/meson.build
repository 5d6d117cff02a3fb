jvm_test_args = ['-Wno-unused-parameter', '-Wno-missing-field-initializers']
hotspot_folder = jdk / 'lib/server'
hotspot_link_args = ['-L' + hotspot_folder, '-ljvm']

# It names libjvm.so as a dependency, and has no way to find the real one.
probes_library = shared_module(
  'probes',
  'probes.c',
  c_args: jvm_test_args,
  link_args: hotspot_link_args,
  dependencies: [jni_dep, threads_dep],
)
probes_classes = custom_target(
  input: 'Probes.java',
  output: 'classes',
  command: [jdk / 'bin/javac', '-d', '@OUTPUT@', '@INPUT@'],
)
harness_on_gangway = executable(
  'harness_on_gangway',
  'harness.c',
  c_args: jvm_test_args,
  dependencies: dependency('gangway-jvm'),
  export_dynamic: true,
)
harness_on_hotspot = executable(
  'harness_on_hotspot',
  'harness.c',
  c_args: jvm_test_args,
  link_args: hotspot_link_args,
  build_rpath: hotspot_folder,
  dependencies: jni_dep,
  export_dynamic: true,
)
test(
  'jvm',
  output_test_python,
  args: files('jvm_test.py'),
  env: {
    'CLASSES': probes_classes.full_path(),
    'FORBID_GENERATED_CODE': forbid_generated_code.full_path(),
    'JDK': jdk,
    'LIBJVM': jvm_shared_lib.full_path(),
    'ON_GANGWAY': harness_on_gangway.full_path(),
    'ON_HOTSPOT': harness_on_hotspot.full_path(),
    'PROBES': probes_library.full_path(),
  },
  depends: [
    probes_library,
    probes_classes,
    harness_on_gangway,
    harness_on_hotspot,
    jvm_shared_lib,
    forbid_generated_code,
  ],
  timeout: 300,
)
