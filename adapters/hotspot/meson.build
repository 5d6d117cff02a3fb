# Not built where it cannot run, even if features are enabled wholesale: a sanitizer's runtime
# cannot be loaded into a VM that has started without it.
hotspot = get_option('hotspot')
if hotspot.disabled() or meson.is_cross_build() or get_option('b_sanitize') != 'none'
  subdir_done()
endif
hotspot_javac = find_program(jdk / 'bin/javac', version: ['>=17', '<18'], required: false)
hotspot = hotspot.require(
  host_machine.system() == 'linux' and host_machine.cpu_family() == 'x86_64' and 'x86_64' in backends,
  error_message: 'it needs Linux on x86-64, and that backend',
).require(
  hotspot_javac.found(),
  error_message: 'it needs OpenJDK 17: install it, or name it with -Djdk=FOLDER',
)
if hotspot.disabled()
  subdir_done()
endif

hotspot_jni_dep = declare_dependency(
  compile_args: ['-isystem' + jdk / 'include', '-isystem' + jdk / 'include/linux'],
)
hotspot_library_folder = get_option('prefix') / get_option('libdir') / 'gangway'
hotspot_jar_folder = get_option('prefix') / get_option('datadir') / 'java'

hotspot_library = shared_module(
  'gangway-hotspot',
  'native/agent.cc',
  'native/chooser.cc',
  'native/code_pages.cc',
  'native/declarations.cc',
  'native/java_half.cc',
  'native/linked_class.cc',
  'native/linked_method.cc',
  'native/native_lookup.cc',
  'native/profiles.cc',
  'native/reflection.cc',
  'native/report.cc',
  'native/stub_maker.cc',
  'native/transitions.cc',
  'native/vm_layout.cc',
  dependencies: [stubgen_dep, class_file_dep, hotspot_jni_dep, threads_dep, dependency('dl')],
  override_options: as_one,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,defs', '-Wl,--version-script=' + meson.current_source_dir() / 'native/exports.map'],
  link_depends: 'native/exports.map',
  install: true,
  install_dir: hotspot_library_folder,
)

hotspot_sources = files(
  'java/gangway/hotspot/Agent.java',
  'java/gangway/hotspot/Installer.java',
  'java/gangway/hotspot/NativeHalf.java',
  'java/gangway/hotspot/Options.java',
  'java/gangway/hotspot/Refusal.java',
  'java/gangway/hotspot/VmCheck.java',
)
hotspot_jar = custom_target(
  'gangway-hotspot.jar',
  input: hotspot_sources,
  output: 'gangway-hotspot.jar',
  command: [find_program('make_jar'), jdk, '@OUTPUT@', hotspot_jar_folder, hotspot_library_folder, '@INPUT@'],
  install: true,
  install_dir: hotspot_jar_folder,
)

if get_option('tests') or get_option('benchmarks').allowed()
  subdir('benchmark')
endif
