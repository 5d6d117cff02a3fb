hotspot_benchmark = [
  shared_module(
    'natives',
    'natives.c',
    c_args: '-Wno-unused-parameter',
    dependencies: hotspot_jni_dep,
    override_options: ['optimization=2'],
  ),
  custom_target(
    'hotspot_benchmark',
    input: 'Benchmark.java',
    output: 'Benchmark.class',
    command: [hotspot_javac, '-J-XX:TieredStopAtLevel=1', '-d', '@OUTDIR@', '@INPUT@'],
    build_by_default: true,
  ),
]
configure_file(input: 'run.in', output: 'run', configuration: {'JDK': jdk})
hotspot_benchmark_path = meson.current_build_dir() / 'run'
