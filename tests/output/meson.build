output_test_command = find_program('gangway')
output_test_python = find_program('python3', native: true)

# No bundled profile has hooks.
hooks_profile = custom_target(
  output: 'hooks.toml',
  command: [
    'sh', '-c', '"$0" profile host | sed -e "/^hooks /s/false/true/" -e "/^hook_mask /s/=.*/= 2/"',
    output_test_command,
  ],
  capture: true,
)

output_test_variants = {
  'plain': ['--errno', '*.open', '--errno', '*.many'],
  'arrays': ['--entry', 'array', '--transition', 'cas', '--errno', '*.open'],
  'calls': ['--polls', 'call', '--transition', 'fence'],
  'jit': ['--profile', 'host-jit'],
  'art': ['--profile', 'art-like'],
  'hooks': ['--profile', hooks_profile],
  'spills': ['--profile', 'art-like', '--entry', 'c'],
  'pointers': ['--entry', 'pointers'],
  'records': ['--frame-records', '--sign-returns'],
  'jit_records': ['--profile', 'host-jit', '--frame-records', '--sign-returns'],
  'any': ['--generic', '--entry', 'array', '--profile', hooks_profile, '--frame-records', '--sign-returns'],

  # These are made from c_functions.list.
  'c_plain': ['--link-natives'],
  'c_arrays': ['--link-natives', '--entry', 'array', '--transition', 'cas'],
  'c_pointers': ['--link-natives', '--entry', 'pointers', '--polls', 'call', '--transition', 'fence'],
  'c_jit': ['--profile', 'host-jit', '--transition', 'fence'],
  'c_any': ['--generic', '--trampolines', '4', '--entry', 'pointers', '--transition', 'cas'],
  'c_hooks': ['--profile', hooks_profile],
  'c_records': ['--link-natives', '--frame-records', '--sign-returns'],
}
if gangway_target == 'arm'
  output_test_variants += {'soft': []}
elif gangway_target == 'arm64'
  output_test_variants += {'guarded': [], 'c_guarded': ['--frame-records', '--sign-returns']}
endif

output_test_objects = []
output_test_libraries = []
foreach name, options : output_test_variants
  generated = custom_target(
    input: name.startswith('c_') ? 'c_functions.list' : 'methods.list',
    output: [name + '.o', name + '.h'],
    command: [
      output_test_command, 'gen', '--target', name == 'soft' ? 'arm-softfp' : gangway_target,
      '--prefix', name, '--profile' in options ? [] : ['--profile', 'host'], options,
      '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT@',
    ],
  )
  if name.endswith('guarded')
    # Debian's start files have no BTI note, and one object without it turns BTI off.
    output_test_libraries += shared_library(name, generated[0], link_language: 'c', link_args: '-nostdlib')
    output_test_objects += generated[1]
  else
    output_test_objects += generated
  endif
endforeach

output_test_libraries += static_library(
  'catch_with_registers',
  'catch_with_registers.cc',
  dependencies: abi_dep,
  override_options: ['optimization=2'],
)
test(
  'objects',
  executable(
    'object_test',
    'c_call_test.cc',
    'call_with_registers.S',
    'mock_runtime.cc',
    'object_test.cc',
    'stepper.cc',
    'unwind_test.cc',
    output_test_objects,
    link_with: output_test_libraries,
    dependencies: [stubgen_dep, call_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest',
  timeout: 300,
)

output_test_env = {
  'PYTHONDONTWRITEBYTECODE': '1',
  'GANGWAY': output_test_command.full_path(),
  'TARGET': gangway_target,
  'CC': '\n'.join(meson.get_compiler('c').cmd_array()),
}
output_test_tools = []
if not meson.is_cross_build() and not is_disabler(output_dep)
  output_test_tools += executable(
    'write_model',
    'write_model.cc',
    dependencies: output_dep,
    override_options: test_options,
  )
  output_test_env += {'WRITE_MODEL': output_test_tools[0].full_path()}
endif
# A program among its arguments is what makes Meson tell a script how to run such programs.
output_test_scripts = {'link': [own_runtime], 'wrappers': [own_runtime]}
if not meson.is_cross_build()
  output_test_scripts += {'command': [], 'header': [], 'listings': [], 'streams': [], 'triples': []}
  if host_dep.found()
    output_test_scripts += {'default_profile': []}
    output_test_env += {'HOST_LINK_ARGS': host_link_args[0]}
  endif
endif
foreach name, programs : output_test_scripts
  test(
    name,
    output_test_python,
    args: [files(name + '_test.py'), programs],
    env: output_test_env,
    depends: output_test_tools,
    suite: 'quick',
    timeout: 300,
  )
endforeach

if not meson.is_cross_build()
  test(
    'install',
    output_test_python,
    args: files('install_test.py'),
    env: {'PYTHONDONTWRITEBYTECODE': '1'},
    suite: 'ci',
    is_parallel: false,
    timeout: 3000,
  )
  test(
    'cross',
    output_test_python,
    args: [files('cross_test.py'), meson.project_build_root() / 'packaging'],
    env: output_test_env,
    suite: 'ci',
    timeout: 600,
  )
endif

# Only the install test builds the consumer. It is declared here so that clang-tidy sees it.
if host_jit_dep.found() and not meson.is_cross_build()
  consumer_stubs = custom_target(
    input: 'consumer/host.list',
    output: ['host_stubs.o', 'host_stubs.h'],
    command: [
      output_test_command, 'gen', '--target', gangway_target, '--prefix', 'host',
      '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT@',
    ],
    build_by_default: true,
  )
  static_library(
    'consumer',
    'consumer/uses_c.c',
    'consumer/uses_call.c',
    'consumer/uses_generator.cc',
    'consumer/uses_host.cc',
    'consumer/uses_host_jit.cc',
    'consumer/uses_jit.cc',
    'count_stubs.c',
    consumer_stubs[1],
    dependencies: [dependency('gangway-host-jit'), dependency('gangway-c'), dependency('gangway-call')],
    override_options: ['unity=off'],
    build_by_default: false,
  )
endif
