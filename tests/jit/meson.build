jit_test_objects = []
foreach name, options : {
  'jit_plain': [],
  'jit_art': ['--profile', 'art-like'],
  'jit_arrays': ['--entry', 'array', '--transition', 'cas'],
}
  jit_test_objects += custom_target(
    input: '../output/methods.list',
    output: [name + '.o', name + '.h'],
    command: [
      find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', name, options,
      '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT@',
    ],
  )
endforeach

spied_on = []
foreach symbol : ['_Znwm', '_Znwj', 'pthread_mutex_lock', 'mmap64', 'memfd_create', 'fallocate64', 'syscall']
  spied_on += '-Wl,--wrap=' + symbol
endforeach

# The example's assembler plays the JIT.
jit_test = executable(
  'jit_test',
  'call_site_test.cc',
  'code_cache_test.cc',
  'spy.cc',
  'system_test.cc',
  'value_profile_test.cc',
  host_machine.cpu_family().startswith('x86') ? '../output/stepper.cc' : [],
  jit_test_objects,
  include_directories: ['../../examples/tiny_jit', '../../jit', '../output'],
  link_with: tiny_assembler,
  link_args: spied_on,
  dependencies: [host_jit_dep, gtest_dep],
  override_options: test_options,
)

# TSan cannot see the stores by which generated code hands objects over to a collector.
foreach name, part : {
  'jit_cache': {'filter': 'Cache.*:Profiles.*:Threads.*', 'suite': ['asan', 'tsan']},
  'jit_system': {'filter': '-Cache.*:Profiles.*:Threads.*:ProfilingOff.*:Unsanitized.*', 'suite': ['asan']},
  'jit_profiling_off': {'filter': 'ProfilingOff.*:Unsanitized.*', 'suite': []},
}
  test(
    name,
    jit_test,
    args: '--gtest_filter=' + part['filter'],
    suite: part['suite'],
    protocol: 'gtest',
    timeout: 300,
  )
endforeach

foreach name : meson.is_cross_build() ? ['tiny_jit'] : ['tiny_jit', 'gdb']
  test(
    name,
    find_program('python3', native: true),
    args: [files(name + '_test.py'), tiny_jit, files('../../examples/tiny_jit/demo.tiny')],
    timeout: 300,
  )
endforeach
