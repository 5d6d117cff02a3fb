# No signature is typed here: every row comes from Chipmunk's installed header.
chipmunk_stubs = custom_target(
  output: ['chipmunk_stubs.o', 'chipmunk_stubs.h'],
  depfile: 'chipmunk_stubs.d',
  command: [
    find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', 'cp', '--link-natives',
    '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '--depfile', '@DEPFILE@',
    '--include', 'cpSpace*', '--include', 'cpBody*', '--include', 'cpShape*',
    '--include', 'cp*ShapeNew', '--include', 'cpArbiterTotalImpulse', '--include', 'cpCollision*Func',
    '--exclude', 'cpShapeFilterNew', '--fast', 'cpBodyGet*', '<chipmunk/chipmunk.h>',
  ],
)
bouncing_ball = executable(
  'bouncing_ball',
  'bouncing_ball.cc',
  chipmunk_stubs,
  link_args: '-lchipmunk',
  dependencies: host_dep,
)
