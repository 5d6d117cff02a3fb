jars = ['/usr/share/java/lz4-java.jar', '/usr/share/java/zstd-jni.jar', '/usr/share/java/sqlite-jdbc.jar']
host_test_natives = ['--errno', '*.open', files('natives.list')]
host_test_tables = {
  'membarrier': host_test_natives,
  'fence': ['--transition', 'fence', host_test_natives],
  'cas': ['--transition', 'cas', host_test_natives],
  'call': ['--transition', 'fence', '--polls', 'call', host_test_natives],
  'array': ['--entry', 'array', host_test_natives],
  'jit': ['--profile', 'host-jit', host_test_natives],
  'arrays': [files('arrays.list')],
  'art': ['--profile', 'art-like', files('natives.list')],
}
foreach name : ['fence', 'cas', 'call']
  host_test_tables += {name + '_array': ['--entry', 'array', host_test_tables[name]]}
endforeach
if has_test_libraries
  host_test_tables += {'normal_jars': files(jars), 'fast_jars': ['--fast', '*', files(jars)]}
endif
host_test_stubs = []
foreach name, arguments : host_test_tables
  host_test_stubs += custom_target(
    output: name + '.o',
    command: [
      find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', name,
      '-o', '@OUTPUT@', arguments,
    ],
  )
endforeach

test_vm_dep = declare_dependency(
  link_with: static_library(
    'test_vm',
    'test_vm.cc',
    host_test_stubs,
    dependencies: host_dep,
    override_options: test_options,
  ),
  dependencies: host_dep,
)

jar_classes = custom_target(
  output: 'jar_classes.txt',
  command: [
    find_program('describe_classes.py'), find_program('javap', native: true), ':'.join(jars),
    'com.github.luben.zstd.ZstdCompressCtx', 'com.github.luben.zstd.ZstdDecompressCtx',
    'org.sqlite.BusyHandler', 'org.sqlite.Collation', 'org.sqlite.Function',
    'org.sqlite.Function$Aggregate', 'org.sqlite.Function$Window', 'org.sqlite.ProgressHandler',
    'org.sqlite.core.DB', 'org.sqlite.core.DB$ProgressObserver', 'org.sqlite.core.NativeDB',
  ],
  capture: true,
  build_by_default: true,
)
jni_library = shared_module('jni_library', 'jni_library.c', dependencies: jni_dep)

host_test = executable(
  'host_test',
  'checked_test.cc',
  'core_classes_test.cc',
  'exception_test.cc',
  'generic_test.cc',
  'jni_data_test.cc',
  'jni_members_test.cc',
  has_test_libraries ? 'libraries_test.cc' : [],
  'linking_test.cc',
  'slow_path_test.cc',
  'threads_test.cc',
  cpp_args: [
    '-DGANGWAY_JNI_LIBRARY_DIR="@0@"'.format(get_variable('jni_library_dir', '')),
    '-DGANGWAY_TEST_CLASSES="@0@"'.format(jar_classes.full_path()),
    '-DGANGWAY_TEST_LIBRARY="@0@"'.format(jni_library.full_path()),
  ],
  link_args: '-Wl,--wrap=syscall',
  dependencies: [test_vm_dep, gtest_dep],
  override_options: test_options,
)

# ThreadSanitizer cannot see into stubs, so it follows only those whose polls are calls.
host_thread_tests = 'Threads.*:Safepoints.*/call:Safepoints.*/generic:GenericStubs.*:Interrupted.*/call_*'
foreach name, selection : {
  'host': {'filter': '-' + host_thread_tests, 'suite': ['asan']},
  'host threads': {'filter': host_thread_tests, 'suite': ['asan', 'tsan']},
}
  test(
    name,
    host_test,
    args: ['--gtest_filter=' + selection['filter'], '--gtest_brief=1'],
    depends: [jar_classes, jni_library],
    suite: selection['suite'],
    protocol: 'gtest',
    timeout: 600,
  )
endforeach

host_guest_test = executable(
  'host_guest_test',
  'collection_test.cc',
  'process_test.cc',
  'thread_end_test.cc',
  cpp_args: '-DGANGWAY_TEST_LIBRARY="@0@"'.format(jni_library.full_path()),
  dependencies: [test_vm_dep, gtest_dep],
  override_options: test_options,
)

# Sanitizers cannot follow a thread that is unwound by force, a switch of stacks or a fork among
# threads, and they need more address space than a cap leaves.
foreach name, selection : {
  'host lifetimes': {'filter': 'Collections.*:Leftovers.*', 'suite': ['asan', 'tsan']},
  'host exit': {'filter': 'Exit*', 'suite': ['asan']},
  'host guest': {'filter': '-Collections.*:Leftovers.*:Exit*', 'suite': []},
}
  test(
    name,
    host_guest_test,
    args: ['--gtest_filter=' + selection['filter'], '--gtest_brief=1'],
    depends: jni_library,
    suite: selection['suite'],
    protocol: 'gtest',
    timeout: 600,
  )
endforeach

test(
  'host no memory',
  executable(
    'host_no_memory_test',
    'failing_allocator.cc',
    'no_memory_test.cc',
    custom_target(
      output: 'scenario.o',
      command: [
        find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', 'scenario',
        '-o', '@OUTPUT@', files('scenario.list'),
      ],
    ),
    cpp_args: '-DGANGWAY_TEST_LIBRARY="@0@"'.format(jni_library.full_path()),
    link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=calloc'],
    dependencies: [test_vm_dep, gtest_dep],
    override_options: test_options,
  ),
  args: '--gtest_brief=1',
  depends: jni_library,
  protocol: 'gtest',
  priority: 1, # Under qemu it is long, and would leave a core idle at the end.
  timeout: 600,
)

host_c_stubs = []
foreach name, arguments : {
  'c_membarrier': [],
  'c_cas': ['--transition', 'cas', '--entry', 'array'],
  'c_call': ['--transition', 'fence', '--polls', 'call', '--entry', 'pointers'],
}
  host_c_stubs += custom_target(
    output: [name + '.o', name + '.h'],
    command: [
      find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', name, arguments,
      '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', files('c_functions.list'),
    ],
  )
endforeach

host_c_test = executable(
  'host_c_test',
  'c_function_test.cc',
  'upcall_test.cc',
  host_jit_dep.found() ? 'cached_upcall_test.cc' : [],
  host_c_stubs,
  cpp_args: '-DGANGWAY_TEST_LIBRARY="@0@"'.format(jni_library.full_path()),
  dependencies: [test_vm_dep, host_jit_dep, gtest_dep],
  override_options: test_options,
)
foreach name, selection : {
  'host C': {'filter': '-*Unwound*', 'suite': ['asan']},
  'host C threads': {'filter': 'Upcalls.*Thread*/call:Upcalls.*Pause*/call', 'suite': ['tsan']},
  'host C unwinding': {'filter': '*Unwound*', 'suite': []},
}
  test(
    name,
    host_c_test,
    args: ['--gtest_filter=' + selection['filter'], '--gtest_brief=1'],
    depends: jni_library,
    suite: selection['suite'],
    protocol: 'gtest',
    timeout: 600,
  )
endforeach

host_stress_test = executable(
  'host_stress_test',
  'stress_test.cc',
  dependencies: test_vm_dep,
  override_options: test_options,
)
foreach stubs : ['membarrier', 'fence', 'cas', 'call']
  test(
    'host stress ' + stubs,
    host_stress_test,
    args: [stubs, meson.is_cross_build() ? ['50000', '200'] : ['500000', '1000']],
    suite: stubs == 'call' ? ['asan', 'tsan'] : ['asan'],
    timeout: 600,
  )
endforeach

test(
  'host memory',
  executable(
    'host_memory_test',
    'memory_test.cc',
    dependencies: test_vm_dep,
    override_options: test_options,
  ),
  args: meson.is_cross_build() ? '1000000' : '10000000',
  timeout: 300,
)

if has_test_libraries
  test('lz4 example', lz4_round_trip, args: files('natives.list'), suite: 'asan')
  test('lz4 example, empty file', lz4_round_trip, args: '/dev/null')
endif

if not meson.is_cross_build()
  forbid_generated_code = executable('forbid_generated_code', '../support/forbid_generated_code.c')
  test(
    'suspend model',
    find_program('model_test.py'),
    args: [find_program('spin').full_path(), files('suspend.pml')],
    timeout: 300,
  )
endif

if jvm_dep.found() and not meson.is_cross_build()
  subdir('jvm')
endif
