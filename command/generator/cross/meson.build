# In a cross build with no `gangway` at hand, the generator is compiled a second time, for the build
# machine and with only the backend in use. That happens only if something runs it.
if native_backend not in backend_table or not add_languages('cpp', native: true, required: false)
  subdir_done()
endif

native_requires = [dependency('dl', native: true)]
native_packages = ['CLI11', 'nlohmann_json', 'zlib', 'tomlplusplus'] + output_packages
foreach name : native_packages + (native_backend.startswith('arm') ? ['vixl'] : [])
  native_requires += dependency(name, native: true, required: false, include_type: 'system')
  if not native_requires[-1].found()
    message('No gangway command for the build machine, which lacks', name)
    subdir_done()
  endif
endforeach

native_backend_args = ['-DGANGWAY_HOST_BACKEND=nullptr']
foreach name, backend : backend_table
  native_backend_args += '-DGANGWAY_BACKEND_@0@=@1@'.format(name.to_upper(), name == native_backend ? backend[2] : 'nullptr')
endforeach

native_settings = {
  'cpp_args': [
    libclang_args,
    target_argument,
    version_argument,
    native_backend_args,
    '-DGANGWAY_GENERATOR_ONLY',
    '-Wno-missing-field-initializers',
  ],
  'include_directories': [
    base_include,
    abi_include,
    assembler_include,
    arch_include,
    stubgen_include,
    input_include,
    c_header_include,
    profile_file_include,
    output_include,
    command_include,
  ],
  'dependencies': native_requires,
  'override_options': as_one + ['cpp_std=c++20'],
  'native': true,
  'build_by_default': false,
}

# A library each, as in a unity build different layers may share a private name.
native_layers = []
foreach name, sources : {
  'base': base_sources,
  'abi': abi_sources + abi_quick_sources,
  'assembler': assembler_sources + assembler_quick_sources,
  'arch': arch_common_sources,
  'backend': files('../../../arch' / backend_table[native_backend][0]),
  'stubgen': stubgen_sources + stubgen_quick_sources,
  'class-file': class_file_sources,
  'input': input_sources,
  'c-header': c_header_sources,
  'profile-file': profile_file_sources,
  'output': output_sources,
  'command': generator_command_sources,
}
  native_layers += static_library(name, sources, kwargs: native_settings)
endforeach

native_command_exe = executable(
  'gangway',
  '../../main.cc',
  '../../subcommands.cc',
  link_whole: native_layers,
  kwargs: native_settings,
)
meson.override_find_program('gangway', native_command_exe)
