jit_test_objects = []
foreach name, options : {
  'jit_plain': ['--profile', 'host'],
  'jit_art': ['--profile', 'art-like'],
  'jit_arrays': ['--profile', 'host', '--entry', 'array', '--transition', 'cas'],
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
foreach symbol : [
  '_Znwm', '_Znwj', 'pthread_mutex_lock', 'syscall',
  'mmap64', 'mprotect', 'mremap', 'memfd_create', 'mkostemp64', 'dlclose',
]
  spied_on += '-Wl,--wrap=' + symbol
endforeach

# The example's assembler plays the JIT.
jit_test = executable(
  'jit_test',
  'call_site_test.cc',
  'callback_test.cc',
  'code_cache_test.cc',
  'memory_test.cc',
  'out_of_memory_test.cc',
  'process_test.cc',
  'spy.cc',
  'system_test.cc',
  'unwinding_test.cc',
  'value_profile_test.cc',
  'virtual_site_test.cc',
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
  'jit_cache': {'filter': 'Cache.*:Callbacks.*:CStubs.*:Profiles.*:Threads.*', 'suite': ['asan', 'tsan']},
  'jit_system': {'filter': '-Cache.*:Callbacks.*:CStubs.*:Profiles.*:Threads.*:ProfilingOff.*:Unsanitized.*:Booted.*', 'suite': ['asan']},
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

jit_test_python = find_program('python3', native: true)
foreach name : meson.is_cross_build() ? ['tiny_jit'] : ['tiny_jit', 'gdb']
  test(
    name,
    jit_test_python,
    args: [files(name + '_test.py'), tiny_jit, files('../../examples/tiny_jit/demo.tiny')],
    timeout: 300,
  )
endforeach

# It replaces operator new, so it is in no sanitizer's suite.
every_function_test = executable(
  'every_function_test',
  'every_function_test.cc',
  '../../examples/tiny_jit/machine_' + tiny_machine + '.cc',
  cpp_args: '-DHAS_PROFILE_FILES=@0@'.format(c_has_profile_files.to_int()),
  include_directories: '../../examples/tiny_jit',
  dependencies: [c_api_dep, gtest_dep],
  override_options: test_options,
)
test('out_of_memory', every_function_test, protocol: 'gtest', timeout: 300)

if not meson.is_cross_build()
  test(
    'out_of_memory_covers_all',
    jit_test_python,
    args: [
      files('every_function_test.py'),
      every_function_test.full_path() + '.p',
      [base_lib, abi_lib, assembler_lib, stubgen_lib, jit_lib, c_api_lib],
    ],
    depends: every_function_test,
  )
  test(
    'jit_cost',
    jit_test_python,
    args: [
      files('cost_test.py'),
      executable('cost', 'cost.cc', dependencies: jit_dep, override_options: test_options),
      get_option('optimization') in ['2', '3'] ? [] : 'Cost',
    ],
    timeout: 300,
  )
endif

# A cache in a library that a program with no Gangway of its own loads, under the real tools.
guest = shared_module(
  'guest',
  'guest/guest.cc',
  cpp_args: '-fno-omit-frame-pointer',
  dependencies: jit_dep,
  override_options: test_options,
)
guest_loader = executable(
  'guest_loader',
  'guest/loader.cc',
  export_dynamic: true,
  dependencies: dependency('dl'),
  override_options: test_options,
)
guest_tests = ['Unwinders']
if has_test_libraries
  guest_tests += 'LlvmUnwinder'
endif
if host_machine.cpu_family().startswith('x86')
  guest_tests += ['Gdb', 'Perf']
endif
guest_env = {}
guest_needs = []
if not meson.is_cross_build()
  guest_tests += ['PerfWithDwarf', 'Valgrind', 'GdbInTheCommand']
  guest_env = {'GANGWAY': command_exe.full_path(), 'LIBRARY': call_natives.full_path()}
  guest_needs = [command_exe, call_natives]
endif
# Debian has vixl only as a shared library, so this needs a build with no ARM backend.
if arch_libraries.length() == 0
  static_guest = executable(
    'static_guest',
    'guest/guest.cc',
    'guest/static_main.cc',
    link_args: ['-static', '-Wl,--no-fatal-warnings'],
    dependencies: jit_dep,
    override_options: test_options,
  )
  guest_tests += 'StaticProgram'
  guest_env += {'STATIC_GUEST': static_guest.full_path()}
  guest_needs += static_guest
endif
test(
  'jit_tools',
  jit_test_python,
  args: [files('guest/tools_test.py'), guest_loader, guest, guest_tests],
  env: guest_env,
  depends: guest_needs,
  timeout: 300,
)
