caller_roots_profile = custom_target(
  output: 'caller_roots.toml',
  command: [
    'sh', '-c', '"$0" profile host | sed \'s/^roots = "frame"/roots = "caller"/\'',
    find_program('gangway'),
  ],
  capture: true,
)
downcall_options = {
  'stub': [],
  'fence': ['--transition', 'fence'],
  'caller_roots': ['--profile', caller_roots_profile],
  'caller_outline': ['--profile', caller_roots_profile, '--polls', 'call'],
  'outline': ['--polls', 'call'],
  'array': ['--entry', 'array'],
  'art_like': ['--profile', 'art-like'],
  'host_jit': ['--profile', 'host-jit'],
}
downcall_stubs = {}
foreach name, options : downcall_options
  downcall_stubs += {
    name: custom_target(
      input: 'natives.list',
      output: [name + '_stubs.o', name + '_stubs.h'],
      command: [
        find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', name,
        '--profile' in options ? [] : ['--profile', 'host'], options,
        '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT@',
      ],
    ),
  }
endforeach

# At a few cycles a call, a loop that straddles a cache line is measurably slower.
downcall_alignment = ['-falign-functions=64', '-falign-loops=64']

# A library of their own, so that no call to them is inlined.
downcall_natives = static_library(
  'downcall_natives',
  'natives.c',
  c_args: downcall_alignment,
  override_options: ['b_lto=false'],
)

downcall_dep = declare_dependency(
  sources: [
    files('compiled_loops.cc', 'downcall_benchmark.cc', 'generated_loops.cc', 'loop_builder.cc'),
    downcall_stubs['stub'],
    downcall_stubs['fence'],
    downcall_stubs['caller_roots'],
    downcall_stubs['caller_outline'],
    downcall_stubs['outline'],
    downcall_stubs['array'],
    downcall_stubs['art_like'],
  ],
  compile_args: downcall_alignment,
  include_directories: '.',
  link_with: downcall_natives,
  dependencies: [
    dependency('libffi', required: get_option('benchmarks'), disabler: true),
    host_dep,
    jit_dep,
  ],
)

# Static, so that qemu's addresses are the file's.
downcall_probe = executable(
  'probe',
  'probe.c',
  downcall_stubs['stub'],
  downcall_stubs['outline'],
  downcall_stubs['host_jit'],
  c_args: '-fno-pie',
  link_args: '-static',
  link_with: downcall_natives,
  build_by_default: false,
)

shared_library(
  'peer_natives',
  link_whole: downcall_natives,
  link_args: [
    '-Wl,--defsym=Java_JniPeer_none=empty_none',
    '-Wl,--defsym=Java_JniPeer_ints=empty_ints',
    '-Wl,--defsym=Java_JniPeer_refs=empty_refs',
  ],
  build_by_default: false,
)
