project(
  'gangway',
  'cpp', 'c',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'warning_level=2',
    'default_library=static',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
threads_dep = dependency('threads')

# Designated initialisers leave fields at their defaults on purpose.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')

# So that --gc-sections leaves a program only what it calls. COFF linkers are slow at many sections.
if host_machine.system() != 'windows'
  add_project_arguments('-ffunction-sections', '-fdata-sections', language: 'cpp')
endif

# For the generator and the runtime, where position-independent code would stop inlining within a file.
inlining_args = cpp.get_supported_arguments('-fno-semantic-interposition')

# A JIT links the generator, so that is optimised for size, and a frame pointer shortens its unwind
# tables. The few files that make every stub are optimised for speed, and those of one layer as one.
small_options = get_option('optimization') in ['2', '3'] ? ['optimization=s'] : []
small_args = cpp.get_supported_arguments('-fno-omit-frame-pointer')
quick_args = inlining_args + cpp.get_supported_arguments(
  '-falign-functions=1', '-falign-jumps=1', '-falign-loops=1', '-finline-limit=100',
  '-fno-reorder-blocks-and-partition',
)
small = {'cpp_args': small_args, 'override_options': small_options}

# Compiling a library as one file takes a third of the time, and suits one that is linked whole.
as_one = ['unity=on', 'unity_size=100']
quick = {'cpp_args': quick_args, 'override_options': as_one}

# The backend, and the value of --target, for the machine that is being built for. A machine that has
# no target gets a name that the command refuses.
native_backend = {'aarch64': 'arm64'}.get(host_machine.cpu_family(), host_machine.cpu_family())
gangway_target = native_backend
is_android = cpp.get_define('__ANDROID__') != ''
if host_machine.system() in ['darwin', 'ios']
  gangway_target += '-apple'
elif is_android
  gangway_target += '-android' + cpp.get_define('__ANDROID_MIN_SDK_VERSION__')
elif host_machine.system() != 'linux'
  gangway_target += '-' + host_machine.system()
endif
if native_backend == 'arm' and cpp.get_define('__ARM_PCS_VFP') == ''
  gangway_target += '-softfp'
elif native_backend == 'arm' and gangway_target != 'arm'
  gangway_target += '-gnueabihf'
endif
is_windows = host_machine.system() == 'windows'

# Each layer is a library that sees only the headers of the layers it depends on, and so do its users.
# packaging/ installs its include/gangway folder, and its other headers are private to the project.
subdir('base')
subdir('abi')
subdir('assembler')
subdir('arch')
subdir('stubgen')
subdir('formats')
if gangway_target.endswith('-apple') or gangway_target == 'arm64-windows' or is_android
  # os/ does not serve it, so it gets only what generates bytes, and gangway-call.
  trace_dep = disabler()
  trace_summary_dep = disabler()
else
  subdir('os')
  subdir('trace')
endif
subdir('jit')
subdir('capi')
subdir('command/generator')
subdir('call')
subdir('runtime')
subdir('command')
subdir('adapters/libffi')
subdir('adapters/hotspot')
subdir('packaging')

if get_option('tests') or get_option('examples')
  subdir('examples')
endif
subdir('benchmarks')
if get_option('tests')
  subdir('tests')
endif
