target_argument = '-DGANGWAY_DEFAULT_TARGET="@0@"'.format(gangway_target)
version_argument = '-DGANGWAY_VERSION="@0@"'.format(meson.project_version())
generator_command_sources = files(
  'common_options.cc',
  'files/depfile.cc',
  'files/descriptors.cc',
  'files/output_files.cc',
  'gen_command.cc',
  'list_command.cc',
  'list_json.cc',
  'profile_command.cc',
  'show_command.cc',
  'wrappers_file.cc',
)

command_args = [version_argument]
command_sources = generator_command_sources + files('trace_command.cc')
command_requires = [c_header_dep, input_dep, output_dep, profile_file_dep, trace_summary_dep]
command_requires += dependency('nlohmann_json', required: get_option('command'), disabler: true)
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
cli11_dep = dependency('CLI11', required: get_option('command'), disabler: true)
if not profile_file_dep.found()
  command_requires += disabler()
endif

# Parsing a command line takes no time, and optimising CLI11 takes much.
command_main_lib = static_library(
  'gangway-main',
  'main.cc',
  cpp_args: command_args,
  dependencies: [cli11_dep, command_requires],
  override_options: ['optimization=0'],
)
command_exe = executable(
  'gangway',
  command_sources,
  cpp_args: target_argument,
  link_whole: command_main_lib,
  dependencies: command_requires,
  install: true,
)
if not is_disabler(command_exe)
  install_man('gangway.1')
  if not meson.is_cross_build()
    meson.override_find_program('gangway', command_exe)
  endif
endif

if meson.is_cross_build() and not find_program('gangway', required: false).found()
  subdir('build_machine')
endif
