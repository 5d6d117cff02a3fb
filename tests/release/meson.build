release_python = find_program('python3', native: true)
release_env = {
  'CC': '\n'.join(meson.get_compiler('c').cmd_array()),
  'GANGWAY': find_program('gangway').full_path(),
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': ':'.join(
    meson.project_source_root() / 'benchmarks',
    meson.project_source_root() / 'tests/output',
  ),
}

# The targets that this build can run. A program among its arguments is what makes Meson tell a
# script how to run such programs.
release_targets = {gangway_target: own_runtime}
if gangway_target == 'arm'
  release_targets += {'arm-softfp': own_runtime}
elif gangway_target == 'arm64'
  release_targets += {'arm64-apple': run_dylib}
endif
foreach target, program : release_targets
  test(
    'stored objects for ' + target,
    release_python,
    args: [files('own_runtime_test.py'), target, program],
    env: release_env,
    depends: meson.is_cross_build() ? [] : command_exe,
    suite: ['release', 'quick'],
    timeout: 120,
  )
endforeach

if is_windows or not host_jit_dep.found()
  subdir_done()
endif

first_objects = (gangway_target == 'riscv64' ? 'd1f28b3' : '0.1.0') / 'stored/objects' / gangway_target
second_objects = 'd1f28b3/stored/objects' / gangway_target
release_objects = files(second_objects / 'old_host.o')
foreach name : ['c', 'array', 'jit', 'art']
  release_objects += files(first_objects / 'old_' + name + '.o')
endforeach
test(
  'stored objects on the host runtime',
  executable(
    'host_runtime',
    'call_host_jit.S',
    'host_runtime.cc',
    'records.c',
    objects: release_objects,
    # As system headers, which the linters leave alone.
    include_directories: include_directories(first_objects, second_objects, is_system: true),
    dependencies: dependency('gangway-host'),
    export_dynamic: true,
    override_options: test_options + ['c_std=c99', 'unity=off'],
  ),
  suite: 'release',
  timeout: 120,
)

# A cross build has no command of its own.
if not meson.is_cross_build()
  test(
    'stored files and flags',
    release_python,
    args: files('command_test.py'),
    env: release_env,
    depends: command_exe,
    suite: 'release',
    timeout: 120,
  )
endif
