hotspot_signatures = custom_target(
  'hotspot_signatures',
  input: 'random_signatures.py',
  output: ['Signatures.java', 'signatures.c'],
  command: [output_test_python, '@INPUT@', '@OUTPUT@'],
)
hotspot_natives = shared_module(
  'hotspot_natives',
  'natives.c',
  hotspot_signatures[1],
  c_args: '-Wno-unused-parameter',
  dependencies: hotspot_jni_dep,
  override_options: test_options + ['unity=off'],
)

hotspot_library_jars = '/usr/share/java/lz4-java.jar:/usr/share/java/zstd-jni.jar'
hotspot_classes = custom_target(
  'hotspot_classes',
  input: [
    hotspot_signatures[0],
    '../input/fixtures/java/dalvik/annotation/optimization/CriticalNative.java',
    '../input/fixtures/java/dalvik/annotation/optimization/FastNative.java',
    'java/Api.java',
    'java/Behaviour.java',
    'java/Critical.java',
    'java/Fast.java',
    'java/InAgent.java',
    'java/InPlace.java',
    'java/Libraries.java',
    'java/Lifetimes.java',
    'java/Normal.java',
    'java/Recorded.java',
    'java/Stress.java',
    'java/Symbols.java',
    'java/Tools.java',
  ],
  output: 'Behaviour.class',
  command: [hotspot_javac, '-J-XX:TieredStopAtLevel=1', '-cp', hotspot_library_jars, '-d', '@OUTDIR@', '@INPUT@'],
)

foreach name : ['Behaviour', 'Stress', 'Options']
  test(
    'hotspot ' + name.to_lower(),
    output_test_python,
    args: [files('hotspot_test.py'), name + 'Test'],
    env: {
      'JDK': jdk,
      'AGENT': hotspot_jar.full_path(),
      'LIBRARY': hotspot_library.full_path(),
      'JAR_FOLDER': hotspot_jar_folder,
      'LIBRARY_FOLDER': hotspot_library_folder,
      'BENCHMARK': hotspot_benchmark_path,
      'INSTALLER': meson.project_source_root() / 'adapters/hotspot/java/gangway/hotspot/Installer.java',
      'NATIVES': hotspot_natives.full_path(),
      'CLASSES': meson.current_build_dir(),
      'LIBRARY_JARS': hotspot_library_jars,
    },
    depends: [hotspot_jar, hotspot_library, hotspot_natives, hotspot_classes, hotspot_benchmark],
    timeout: 900,
  )
endforeach
