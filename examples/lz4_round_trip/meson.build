# Where Debian keeps JNI libraries. A cross file names the folder in its sysroot.
debian_compiler = cpp.get_id() == 'clang' ? 'gcc' : cpp.cmd_array()  # clang does not know it.
jni_library_dir = meson.get_external_property(
  'jni_library_dir',
  '/usr/lib' / run_command(debian_compiler, '-print-multiarch', check: true).stdout().strip() / 'jni',
)

lz4_stubs = custom_target(
  input: '/usr/share/java/lz4-java.jar',
  output: ['lz4_stubs.o', 'lz4_stubs.h'],
  command: [
    find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', 'lz4',
    '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT@',
  ],
)
lz4_round_trip = executable(
  'lz4_round_trip',
  'lz4_round_trip.cc',
  lz4_stubs,
  cpp_args: '-DLZ4_JNI_LIBRARY="@0@"'.format(jni_library_dir / 'liblz4-java.so'),
  dependencies: host_dep,
)
