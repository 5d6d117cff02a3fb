# One program, on two VMs.
jni_benchmark_classes = custom_target(
  input: 'Subject.java',
  output: 'classes',
  command: [jdk / 'bin/javac', '-d', '@OUTPUT@', '@INPUT@'],
)
hotspot_folder = jdk / 'lib/server'
jni_vms = {
  'gangway': jvm_dep,
  'hotspot': declare_dependency(
    link_args: ['-L' + hotspot_folder, '-Wl,-rpath,' + hotspot_folder, '-ljvm'],
    dependencies: [jni_dep, threads_dep],
  ),
}
jni_benchmarks = {}
foreach name, vm : jni_vms
  program = executable('jni_benchmark_' + name, 'jni_benchmark.c', dependencies: vm)
  jni_benchmarks += {name: program}
  benchmark('JNI on ' + name, program, args: jni_benchmark_classes, timeout: 0)
endforeach
