command_args = []
command_sources = files('subcommands.cc', 'trace_command.cc')
command_requires += trace_summary_dep
if jit_dep.found() and not is_windows
  subdir('bench')
  command_args += '-DGANGWAY_HAS_BENCH'
  command_requires += declare_dependency(link_with: bench_command)
endif
if jvm_dep.found()
  command_args += '-DGANGWAY_HAS_CALL'
  command_requires += jvm_dep
  command_sources += files(
    'call/c_function_call.cc',
    'call/c_scalars.cc',
    'call/c_values.cc',
    'call/call_command.cc',
    'call/call_plan.cc',
    'call/call_sequence.cc',
    'call/call_values.cc',
    'call/find_native.cc',
    'call/native_failures.cc',
    'call/objects.cc',
    'call/value_reader.cc',
    'call/value_syntax.cc',
    'call/value_text.cc',
  )
endif

command_exe = executable(
  'gangway',
  command_sources,
  cpp_args: command_args,
  link_whole: command_libraries,
  dependencies: command_requires,
  override_options: as_one,
  install: true,
)
if not is_disabler(command_exe)
  install_man('gangway.1')
  if not meson.is_cross_build()
    meson.override_find_program('gangway', command_exe)
  endif
endif
