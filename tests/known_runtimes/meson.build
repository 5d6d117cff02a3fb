# Each mock runs one profile of examples/known_runtimes. True if its entry has generic stubs.
known_runtimes = {'avian': true, 'cpython': true, 'jamvm': true, 'ocaml': false, 'wamr': true}
known_runtime_sources = []
if gangway_target == 'x86_64'
  known_runtimes += {'art': false, 'hotspot': false}
  known_runtime_sources += 'call_with_registers.S'
endif
foreach name, is_generic : known_runtimes
  stubs = custom_target(
    input: [name + '.list', '../../examples/known_runtimes' / name + '.toml'],
    output: [name + '_stubs.o', name + '_stubs.h'],
    command: [
      build_generator, 'gen', '--target', gangway_target, '--profile', '@INPUT1@', '--prefix', 'mock',
      is_generic ? ['--generic', '--trampolines', '1'] : [],
      '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT0@',
    ],
  )
  test(
    'known runtime ' + name,
    executable(
      name,
      [name + '.c', known_runtime_sources, stubs],
      c_args: ['-DSTUBS_HEADER="@0@_stubs.h"'.format(name), is_generic ? '-DHAS_GENERIC_STUBS' : []],
      dependencies: call_dep,
      override_options: test_options + ['unity=off'],
    ),
  )
endforeach
