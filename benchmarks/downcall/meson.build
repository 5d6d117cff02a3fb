downcall_options = {
  'stub': [],
  'outline': ['--polls', 'call'],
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

# Static, so that qemu's addresses are the file's.
downcall_probe = executable(
  'probe',
  'probe.c',
  downcall_stubs['stub'],
  downcall_stubs['outline'],
  downcall_stubs['host_jit'],
  c_args: '-fno-pie',
  include_directories: command_include,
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
