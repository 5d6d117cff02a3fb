benchmark_dep = dependency('benchmark', required: get_option('benchmarks'), disabler: true)

trace_benchmark = executable(
  'trace_benchmark',
  'trace_benchmark.cc',
  dependencies: [benchmark_dep, trace_dep, trace_summary_dep],
)
benchmark('trace', trace_benchmark)

# The tests count instructions with the probe there, which needs no benchmark library.
wants_downcalls = benchmark_dep.found() or get_option('tests')
if wants_downcalls and host_dep.found() and find_program('gangway', required: false).found()
  subdir('downcall')
endif

if benchmark_dep.found() and is_variable('downcall_probe')
  downcall_benchmark = executable(
    'downcall_benchmark',
    'downcall/downcall_benchmark.cc',
    downcall_stubs['stub'],
    dependencies: [
      bench_dep,
      dependency('libffi', required: get_option('benchmarks'), disabler: true),
      host_dep,
    ],
  )
  benchmark('downcall', downcall_benchmark, timeout: 0)

  runtime_stubs = custom_target(
    input: 'runtime.list',
    output: ['runtime_stubs.o', 'runtime_stubs.h'],
    command: [
      find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', 'bench',
      '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT@',
    ],
  )
  runtime_benchmark = executable(
    'runtime_benchmark',
    'runtime_benchmark.cc',
    runtime_stubs,
    dependencies: [benchmark_dep, host_dep],
  )
  benchmark('runtime', runtime_benchmark, timeout: 0)
endif

if benchmark_dep.found() and class_path_dep.found()
  rethrow_classes = custom_target(
    input: 'Rethrow.java',
    output: 'rethrow_classes',
    command: [jdk / 'bin/javac', '-d', '@OUTPUT@', '@INPUT@'],
  )
  bytecode_benchmark = executable(
    'bytecode_benchmark',
    'bytecode_benchmark.cc',
    cpp_args: '-DGANGWAY_CLASSES="@0@"'.format(rethrow_classes.full_path()),
    dependencies: [benchmark_dep, class_path_dep],
  )
  benchmark('bytecode', bytecode_benchmark, depends: rethrow_classes, timeout: 0)
endif

# AsmJit's Compiler and the call sites' loops are written for x86-64.
if is_variable('downcall_benchmark') and gangway_target == 'x86_64' and 'x86_64' in backends
  generation_benchmark = executable(
    'generation_benchmark',
    'generation_benchmark.cc',
    cpp_args: downcall_alignment,
    dependencies: [
      bench_dep,
      benchmark_dep,
      call_dep,
      host_jit_dep,
      cpp.find_library('asmjit', required: get_option('benchmarks'), disabler: true),
    ],
  )
  benchmark('generation', generation_benchmark, timeout: 0)
  call_site_benchmark = executable(
    'call_site_benchmark',
    'call_site_benchmark.cc',
    dependencies: [bench_dep, benchmark_dep, host_jit_dep],
  )
  benchmark('call sites', call_site_benchmark, timeout: 0)

  generic_host_stubs = custom_target(
    output: 'generic_host.o',
    command: [
      generate_generic, '--profile', 'host', '--entry', 'pointers', '--prefix', 'bench',
      '--trampolines', '2',
    ],
  )

  # Vectorised, the direct call stalls on its own stores, which would flatter every ratio.
  c_call_args = downcall_alignment + ['-fno-tree-vectorize']
  c_call_benchmark = executable(
    'c_call_benchmark',
    'c_call_benchmark.cc',
    'c_call/natives.c',
    'c_call/registers_loop.S',
    generic_host_stubs,
    c_args: c_call_args,
    cpp_args: c_call_args,
    dependencies: [
      bench_dep,
      benchmark_dep,
      call_dep,
      host_jit_dep,
      dependency('libffi', required: get_option('benchmarks'), disabler: true),
    ],
    override_options: ['b_lto=false', 'unity=off'],
  )
  benchmark('C calls', c_call_benchmark, timeout: 0)
endif

if benchmark_dep.found() and is_variable('ffi_adapter')
  ffi_one_call = executable('ffi_one_call', 'ffi_one_call.cc', dependencies: [libffi_header_dep, dependency('dl')])
  libffi_benchmark = executable(
    'libffi_benchmark',
    'libffi_benchmark.cc',
    # Vectorised, a native that takes structures stalls on its own stores, and hides the call's cost.
    cpp_args: [
      '-fno-tree-vectorize',
      '-DADAPTER_PATH="@0@"'.format(ffi_adapter.full_path()),
      '-DONE_CALL_PATH="@0@"'.format(ffi_one_call.full_path()),
    ],
    link_depends: [ffi_adapter, ffi_one_call],
    dependencies: [libffi_header_dep, dependency('dl')],
  )
  benchmark('libffi', libffi_benchmark, depends: ffi_adapter)
endif

if benchmark_dep.found() and jvm_dep.found() and not meson.is_cross_build()
  if fs.is_file(jdk / 'lib/server/libjvm.so')
    subdir('jni')
  endif
endif

if is_variable('c_call_benchmark') and is_variable('lua_ffi')
  lua_peers = shared_module(
    'lua_peers',
    'lua/peers.c',
    name_prefix: '',
    include_directories: '../examples/lua_ffi',
    link_with: shared_library('lua_natives', 'c_call/natives.c', c_args: c_call_args),
    dependencies: [
      lua_dep,
      dependency('gangway-c-shared'),
      dependency('dl'),
      dependency('libffi', required: get_option('benchmarks'), disabler: true),
    ],
  )
endif

# What scripts/bench runs on x86-64, beside the downcalls.
has_peers = is_variable('libffi_benchmark') and is_variable('jni_benchmarks')
if has_peers and is_variable('c_call_benchmark') and is_variable('hotspot_jar')
  alias_target(
    'suites',
    command_exe,
    jni_benchmarks['gangway'],
    jni_benchmarks['hotspot'],
    jni_benchmark_classes,
    c_call_benchmark,
    call_site_benchmark,
    generation_benchmark,
    get_variable('lua_ffi', []),
    get_variable('lua_peers', []),
    libffi_benchmark,
    ffi_adapter,
    hotspot_jar,
    hotspot_library,
    hotspot_benchmark,
  )
endif
