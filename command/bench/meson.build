# `gangway bench`. The loops and the timer are also those of benchmarks/, on every architecture.

# At a few cycles a call, a function that straddles a cache line is measurably slower.
downcall_alignment = ['-falign-functions=64', '-falign-loops=64']

# A library of their own, so that no call to them is inlined, and they are the same in any build.
downcall_natives = static_library(
  'gangway-bench-natives',
  'natives.c',
  c_args: downcall_alignment,
  override_options: ['b_lto=false', 'optimization=2'],
)

bench_dep = declare_dependency(
  include_directories: command_include,
  link_with: static_library(
    'gangway-bench',
    'call_loops.cc',
    'cases.cc',
    'loop_builder.cc',
    'memory_plan.cc',
    'poll_functions.cc',
    'stand_in.cc',
    'timer.cc',
    link_with: downcall_natives,
    dependencies: jit_dep,
    override_options: as_one,
    build_by_default: false,
  ),
  dependencies: jit_dep,
)

bench_command = static_library(
  'gangway-bench-command',
  'bench_command.cc',
  'measure.cc',
  'report.cc',
  'run.cc',
  dependencies: [bench_dep, command_requires],
  override_options: as_one + small_options,
)
