c_api_include = include_directories('include')

# A library of its own even in a unity build, so that a program that only generates bytes links
# nothing of the code cache.
c_generator_lib = static_library(
  'gangway-c-generator',
  'c_any_target.cc',
  'c_errors.cc',
  'c_fragments.cc',
  'c_generator.cc',
  'c_profile_keys.cc',
  'c_profiles.cc',
  'c_shapes.cc',
  'c_unwind.cc',
  cpp_args: small_args + '-DGANGWAY_VERSION="@0@"'.format(meson.project_version()),
  include_directories: c_api_include,
  dependencies: stubgen_dep,
  override_options: small_options,
)

# toml++ is used as headers alone here, so that the package needs no further library. The
# files are read with POSIX calls.
c_has_profile_files = not is_windows and toml_dep.found() and cpp.has_header('toml++/toml.h')
c_profile_file_sources = files('c_no_profile_files.cc')
if c_has_profile_files
  c_profile_file_sources = files('c_profile_files.cc', '../formats/input/text_file.cc')
  c_profile_file_sources += profile_file_sources
endif
c_profile_file_lib = static_library(
  'gangway-c-profile-file',
  c_profile_file_sources,
  include_directories: [c_api_include, input_include, profile_file_include],
  dependencies: stubgen_dep,
  override_options: small_options,
)

c_no_cache_source = files('c_no_cache.cc')
c_api_requires = jit_dep.found() ? jit_dep : stubgen_dep
c_api_sees = {'include_directories': c_api_include, 'dependencies': c_api_requires}
c_api_lib = static_library(
  'gangway-c',
  jit_dep.found() ? 'c_cache.cc' : c_no_cache_source,
  link_whole: [c_generator_lib, c_profile_file_lib],
  kwargs: c_api_sees + small,
  install: true,
)
c_api_dep = declare_dependency(link_with: c_api_lib, kwargs: c_api_sees)

# No archive has its name, so `-l` never picks it in the place of one. Fork hooks and installed code
# point into it, so it cannot be unloaded.
if host_machine.system() == 'linux'
  c_shared_lib = shared_library(
    'gangway',
    link_whole: c_api_lib,
    dependencies: c_api_requires,
    link_args: [
      '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
      '-Wl,-z,nodelete',
    ],
    link_depends: 'exports.map',
    version: meson.project_version(),
    soversion: 0,
    install: true,
  )
endif
