# qemu-user gives the code cache only its second choice of memory, and turns ARM's membarrier and
# cache flushes into this machine's. These programs are built for .ci/run anyway.
kernel_cache_tests = 'Booted.*:System.*:Cache.*:Callbacks.*:CStubs.*:Threads.*:Unwinding.*:Fork.*'
kernel_slow_tests = '*AndFreeAtOnce:*WithOneHash:*NewAndReusedLines:*RaceForAProfile*'
kernel_commands = [
  [jit_test, '--gtest_brief=1', '--gtest_filter=' + kernel_cache_tests + '-' + kernel_slow_tests],
  [host_test, '--gtest_brief=1', '--gtest_filter=Safepoints.*:Membarrier.*'],
  [host_stress_test, 'membarrier', '20000', '100'],
  [host_c_test, '--gtest_brief=1', '--gtest_filter=Upcalls.*/membarrier:RawUpcalls.*:CachedUpcalls.*'],
]
kernel_args = []
foreach command : kernel_commands
  kernel_args += ['--run', command]
endforeach

test(
  'kernel',
  find_program('python3', native: true),
  args: [files('boot.py'), executable('init', 'init.c'), jni_library, kernel_args],
  env: {
    'TRIPLE': meson.get_external_property('triple'),
    'SYSROOT': meson.get_external_property('sys_root'),
  },
  suite: 'ci',
  timeout: 900,
)
