if gangway_target not in ['x86', 'x86_64', 'arm', 'arm64']
  subdir_done()
endif

# Each stored object, and the options that make it again from a stored profile.
release_tables = {
  'c': ['host', []],
  'array': ['host', ['--entry', 'array', '--transition', 'cas']],
  'jit': ['host-jit', ['--transition', 'fence', '--polls', 'call']],
  'art': ['art-like', ['--exclude', '*.fail']],
  'written': ['written', []],
}
if gangway_target == 'arm'
  release_tables += {'softfp': ['host', []]}
endif
release_objects = []
release_remade = []
foreach name, recipe : release_tables
  release_target = name == 'softfp' ? 'arm-softfp' : gangway_target
  release_objects += files('stored/objects' / release_target / 'old_' + name + '.o')
  release_remade += custom_target(
    input: ['stored/lists/natives.list', 'stored/profiles' / recipe[0] + '.toml'],
    output: 'new_' + name + '.o',
    command: [
      find_program('gangway'), 'gen', '--target', release_target, '--prefix', 'new_' + name,
      '--profile', '@INPUT1@', recipe[1], '-o', '@OUTPUT@', '@INPUT0@',
    ],
  )
endforeach

release_programs = {
  'abi.cc': {'package': 'gangway'},
  'generator.cc': {'package': 'gangway'},
  'same_code.cc': {'package': 'gangway', 'sources': release_remade, 'objects': release_objects},
  'trace.cc': {'package': 'gangway-trace'},
  'jit.cc': {'package': 'gangway-jit'},
  'c_api.c': {'package': 'gangway-c'},
}
if host_jit_dep.found()
  release_programs += {
    'threads.cc': {'package': 'gangway-host'},
    'objects.cc': {'package': 'gangway-host'},
    'old_stubs.cc': {
      'package': 'gangway-host',
      'sources': 'programs/call_host_jit.S',
      'objects': release_objects,
    },
    'call_sites.cc': {'package': 'gangway-host-jit'},
  }
endif
foreach file, program : release_programs
  if is_emulated and not program.has_key('objects') and file != 'jit.cc'
    continue
  endif
  test(
    'release 0.1.0 ' + fs.stem(file),
    executable(
      fs.stem(file),
      'programs' / file,
      program.get('sources', []),
      objects: program.get('objects', []),
      # As system headers, which the linters leave alone.
      include_directories: include_directories('stored/objects' / gangway_target, is_system: true),
      dependencies: dependency(program['package']),
      export_dynamic: file == 'old_stubs.cc',
      override_options: test_options + ['c_std=c99', 'unity=off'],
    ),
    suite: ['release'] + ci_if_cross,
    timeout: 120,
  )
endforeach

# A cross build has no command of its own.
if host_jit_dep.found() and not meson.is_cross_build()
  test(
    'release 0.1.0 command',
    find_program('python3', native: true),
    args: files('command_test.py'),
    env: {
      'GANGWAY': command_exe.full_path(),
      'PKG_CONFIG_FILES': meson.project_build_root() / 'meson-private',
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
