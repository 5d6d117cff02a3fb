if gangway_target not in ['x86', 'x86_64', 'arm', 'arm64'] or not host_jit_dep.found()
  subdir_done()
endif

release_objects = []
foreach name : ['c', 'array', 'jit', 'art', 'written']
  release_objects += files('stored/objects' / gangway_target / 'old_' + name + '.o')
endforeach
test(
  'release 0.1.0 old_stubs',
  executable(
    'old_stubs',
    'programs/call_host_jit.S',
    'programs/old_stubs.cc',
    'programs/records.c',
    objects: release_objects,
    # As system headers, which the linters leave alone.
    include_directories: include_directories('stored/objects' / gangway_target, is_system: true),
    dependencies: dependency('gangway-host'),
    export_dynamic: true,
    override_options: test_options + ['c_std=c99', 'unity=off'],
  ),
  suite: ['release'] + ci_if_cross,
  timeout: 120,
)

# A cross build has no command of its own.
if not meson.is_cross_build()
  test(
    'release 0.1.0 command',
    find_program('python3', native: true),
    args: files('command_test.py'),
    env: {
      'GANGWAY': command_exe.full_path(),
      'PYTHONDONTWRITEBYTECODE': '1',
      'PYTHONPATH': ':'.join(
        meson.project_source_root() / 'benchmarks',
        meson.project_source_root() / 'tests/output',
      ),
    },
    depends: command_exe,
    suite: 'release',
    timeout: 120,
  )
endif
