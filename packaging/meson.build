# What users of an installed Gangway, or of a subproject, see: only the public headers. Each package
# lists its archives in link order, the headers' folders, and the system libraries that it needs.
os_flags = ['-pthread', is_windows ? '-lsynchronization' : '-ldl']
packages = {
  'generator': {
    'name': 'gangway',
    'description': 'Generates stubs that call JNI natives',
    'archives': [stubgen_lib, arch_lib, assembler_lib, abi_lib, base_lib],
    'headers': ['stubgen', 'assembler', 'abi', 'base'],
    'system': [],
  },
}
if is_variable('trace_lib')
  packages += {
    'trace': {
      'name': 'gangway-trace',
      'description': 'Perfetto traces of threads and pauses',
      'archives': [trace_lib, os_lib, abi_lib, base_lib],
      'headers': ['trace', 'abi', 'base'],
      'system': is_windows ? os_flags : ['-pthread'],
    },
  }
endif
if is_variable('jit_lib')
  packages += {
    'jit': {
      'name': 'gangway-jit',
      'description': 'A code cache for stubs and for functions with inlined downcalls',
      'archives': [jit_lib, stubgen_lib, arch_lib, assembler_lib, trace_lib, os_lib, abi_lib, base_lib],
      'headers': ['jit', 'trace', 'stubgen', 'assembler', 'abi', 'base'],
      'system': os_flags,
    },
  }
endif
if is_variable('host_lib')
  packages += {
    'host': {
      'name': 'gangway-host',
      'description': 'A runtime for JNI libraries: threads, safepoints, references and JNIEnv',
      'archives': [host_lib, call_lib, trace_lib, os_lib, abi_lib, base_lib],
      'headers': ['runtime', 'trace', 'abi', 'base'],
      'system': ['-pthread', '-ldl'] + host_link_args,
      'system_includes': jni_include_dirs,
    },
  }
endif
if is_variable('host_jit_lib')
  packages += {
    'host_jit': packages['host'] + {
      'name': 'gangway-host-jit',
      'description': 'Profiled call sites over the host runtime and the code cache',
      'archives': [host_jit_lib, host_lib, call_lib] + packages['jit']['archives'],
      'headers': ['runtime/call_sites', 'runtime'] + packages['jit']['headers'],
    },
  }
endif
if is_variable('jvm_lib')
  packages += {
    'class_path': packages['host_jit'] + {
      'name': 'gangway-class-path',
      'description': 'Classes and natives for the host runtime, from jars and other inputs',
      'archives': [class_path_lib, input_lib, class_file_lib] + packages['host_jit']['archives'],
      'headers': ['runtime/class_path'] + packages['host_jit']['headers'],
      'system': ['-lz'] + packages['host_jit']['system'],
    },
  }
  packages += {
    'jvm': packages['class_path'] + {
      'name': 'gangway-jvm',
      'description': 'The Invocation API of JNI, with no JVM',
      'archives': [jvm_lib] + packages['class_path']['archives'],
      'headers': ['runtime/jvm'] + packages['class_path']['headers'],
    },
  }
endif
if is_variable('call_lib')
  packages += {
    'call': {
      'name': 'gangway-call',
      'description': 'Calls of any signature with no generated code',
      'archives': call_archives,
      'headers': ['call', 'abi'],
      'system': [],
      'is_c': call_stands_alone,
    },
  }
endif
under_c_api = packages.get('jit', packages['generator'])
packages += {
  'c': under_c_api + {
    'name': 'gangway-c',
    'description': 'The C API of the stub generator and the code cache',
    'archives': [c_api_lib] + under_c_api['archives'],
    'headers': ['capi'] + under_c_api['headers'],
  },
}

vixl_flags = []
if arch_libraries.length() > 0
  vixl_libdir = dependency('vixl').get_variable('libdir', default_value: '')
  vixl_flags = (vixl_libdir in ['', '/usr/lib'] ? [] : ['-L' + vixl_libdir]) + ['-lvixl']
endif
# The archives are C++, and a program in C does not link its library unasked.
is_libcxx = cpp.get_define('_LIBCPP_VERSION', prefix: '#include <version>') != ''
cxx_flags = [is_libcxx ? '-lc++' : '-lstdc++', '-lm']

cmake_imports = []
installed_layers = []
foreach component, package : packages
  folders = []
  foreach layer : package['headers']
    folders += '..' / layer / 'include'
    if layer not in installed_layers
      installed_layers += layer
      install_subdir(folders[-1] / 'gangway', install_dir: get_option('includedir'))
    endif
  endforeach
  archive_names = []
  archive_flags = []
  # A user's shared library exports nothing from the archives, not even the templates in them.
  hidden = []
  foreach archive : package['archives']
    archive_names += archive.name()
    archive_flags += '-l' + archive.name()
    hidden += 'lib' + archive.name() + '.a'
  endforeach
  needs_vixl = 'gangway-arch' in archive_names
  hidden = (needs_vixl ? ['libvixl.a'] : []) + hidden
  # One option for each, as mold 1.10 takes all memory if one has a list.
  hiding_flags = host_machine.system() == 'linux' ? ['-Wl,--exclude-libs=' + ',--exclude-libs='.join(hidden)] : []
  link_flags = hiding_flags + package['system'] + (needs_vixl ? vixl_flags : [])
  link_flags += package.get('is_c', false) ? [] : cxx_flags
  system_includes = package.get('system_includes', [])
  variables = {'target': gangway_target}

  meson.override_dependency(
    package['name'],
    declare_dependency(
      link_with: package['archives'],
      link_args: hiding_flags + package['system'],
      include_directories: [folders, include_directories(system_includes, is_system: true)],
      variables: variables,
    ),
  )

  include_flags = []
  foreach folder : system_includes
    include_flags += '-I' + folder
  endforeach
  import('pkgconfig').generate(
    name: package['name'],
    description: package['description'],
    libraries: ['-L${libdir}', archive_flags, link_flags],
    extra_cflags: include_flags,
    variables: variables,
  )

  cmake_imports += '_gangway_import_library(@0@ "@1@" "@2@" "@3@")'.format(
    component,
    ';'.join(archive_names),
    ';'.join(link_flags),
    ';'.join(system_includes),
  )
endforeach

if is_variable('c_shared_lib')
  meson.override_dependency(
    'gangway-c-shared',
    declare_dependency(
      link_with: c_shared_lib,
      include_directories: ['../capi/include', '../abi/include'],
      variables: {'target': gangway_target},
    ),
  )
  import('pkgconfig').generate(
    name: 'gangway-c-shared',
    description: 'The C API, as a shared library',
    libraries: ['-L${libdir}', '-l' + c_shared_lib.name()],
    variables: {'target': gangway_target},
  )
  cmake_imports += '_gangway_import_shared(c_shared lib@0@.so.0)'.format(c_shared_lib.name())
endif

install_prefix = get_option('prefix')
cmake_folder = get_option('libdir') / 'cmake' / 'Gangway'
install_data('GangwayStubs.cmake', install_dir: cmake_folder)
foreach name : ['GangwayConfig.cmake', 'GangwayConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'CMAKE_FOLDER': install_prefix / cmake_folder,
      'BINDIR': install_prefix / get_option('bindir'),
      'LIBDIR': install_prefix / get_option('libdir'),
      'INCLUDEDIR': install_prefix / get_option('includedir'),
      'IMPORTS': '\n'.join(cmake_imports),
    },
    install_dir: cmake_folder,
  )
endforeach
