# In a cross build with no `gangway` at hand, the generator is compiled a second time, for the build
# machine and with only the backend in use. That happens only if something runs it.
if native_backend not in backend_table or not add_languages('cpp', native: true, required: false)
  subdir_done()
endif

native_requires = [dependency('dl', native: true)]
native_packages = ['CLI11', 'libzip', 'tomlplusplus'] + output_packages
foreach name : native_packages + (native_backend.startswith('arm') ? ['vixl'] : [])
  native_requires += dependency(name, native: true, required: false, include_type: 'system')
  if not native_requires[-1].found()
    message('No gangway command for the build machine, which lacks', name)
    subdir_done()
  endif
endforeach

native_command_exe = executable(
  'gangway',
  abi_sources,
  assembler_sources,
  files('../../arch/backends.cc', '../../arch/trampolines.cc'),
  files('../../arch' / backend_table[native_backend][0]),
  stubgen_sources,
  class_file_sources,
  input_sources,
  c_header_sources,
  profile_file_sources,
  output_sources,
  generator_command_sources,
  '../main.cc',
  cpp_args: [
    libclang_args,
    target_argument,
    version_argument,
    '-DGANGWAY_BACKEND_' + native_backend.to_upper(),
    '-DGANGWAY_GENERATOR_ONLY',
    '-Wno-missing-field-initializers',
  ],
  include_directories: [
    abi_include,
    assembler_include,
    arch_include,
    stubgen_include,
    input_include,
    c_header_include,
    profile_file_include,
    output_include,
  ],
  dependencies: native_requires,
  override_options: ['cpp_std=c++20', 'unity=off'],  # Different layers may share a private name.
  native: true,
  build_by_default: false,
)
meson.override_find_program('gangway', native_command_exe)
