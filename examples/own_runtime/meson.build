own_runtime_stubs = {}
foreach prefix, list : {'demo': 'natives.list', 'unwind': 'unwind.list'}
  stubs = custom_target(
    input: [list, 'profile.toml'],
    output: [prefix + '_stubs.o', prefix + '_stubs.h'],
    command: [
      find_program('gangway'), 'gen', '--target', gangway_target, '--profile', '@INPUT1@',
      '--prefix', prefix, '--link-natives', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT0@',
    ],
  )
  own_runtime_stubs += {prefix: stubs}
endforeach
own_runtime = executable(
  'own_runtime',
  ['runtime.c', own_runtime_stubs['demo']],
  dependencies: threads_dep,
)
own_runtime_unwind = executable(
  'unwind',
  ['unwind.c', own_runtime_stubs['unwind']],
  dependencies: threads_dep,
)
