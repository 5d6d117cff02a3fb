# The part of the command that generates. Some of Gangway's own libraries hold generic stubs, so the
# build needs this before them.
target_argument = '-DGANGWAY_DEFAULT_TARGET="@0@"'.format(gangway_target)
version_argument = '-DGANGWAY_VERSION="@0@"'.format(meson.project_version())
generator_command_sources = files(
  '../common_options.cc',
  '../files/depfile.cc',
  '../files/descriptors.cc',
  '../files/output_files.cc',
  '../gen_command.cc',
  '../list_command.cc',
  '../list_json.cc',
  '../profile_command.cc',
  '../show_command.cc',
  '../wrappers_file.cc',
)

command_requires = [c_header_dep, input_dep, output_dep, profile_file_dep]
command_requires += dependency('nlohmann_json', required: get_option('command'), disabler: true)
cli11_dep = dependency('CLI11', required: get_option('command'), disabler: true)
if not profile_file_dep.found()
  command_requires += disabler()
endif

command_include = include_directories('..')
command_libraries = [
  # Parsing a command line takes no time, and optimising CLI11 takes much.
  static_library(
    'gangway-main',
    '../main.cc',
    cpp_args: version_argument,
    dependencies: [cli11_dep, command_requires],
    override_options: ['optimization=0'],
  ),
  static_library(
    'gangway-command',
    generator_command_sources,
    cpp_args: target_argument,
    include_directories: command_include,
    dependencies: command_requires,
    override_options: as_one,
  ),
]

build_generator = disabler()
if meson.is_cross_build()
  if not find_program('gangway', required: false).found()
    subdir('cross')
  endif
elif native_backend in backends
  build_generator = executable(
    'gangway-generator',
    '../subcommands.cc',
    cpp_args: '-DGANGWAY_GENERATOR_ONLY',
    link_whole: command_libraries,
    dependencies: command_requires,
  )
endif
# A build that makes its own command may not look for another.
if meson.is_cross_build() or is_disabler(command_libraries[0])
  # Meson 1.0 fails on `disabler: true` if cross/ has built the program.
  other_generator = find_program('gangway', required: false)
  build_generator = other_generator.found() ? other_generator : disabler()
endif
has_generic_stubs = not is_disabler(build_generator) and native_backend in backend_table
generate_generic = [build_generator, 'gen', '--generic', '--target', gangway_target, '-o', '@OUTPUT@']
