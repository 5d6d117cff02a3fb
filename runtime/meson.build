jdk = get_option('jdk')
if jdk == ''
  javac = find_program('javac', native: true, required: get_option('host_runtime'))
  if javac.found()
    jdk = fs.parent(fs.parent(run_command('realpath', javac.full_path(), check: true).stdout().strip()))
  endif
endif
host_runtime = get_option('host_runtime').require(
  host_machine.system() == 'linux' and not is_android and fs.is_file(jdk / 'include/jni.h'),
  error_message: 'it needs Linux and jni.h: install a JDK, or name one with -Djdk=FOLDER',
).require(
  has_generic_stubs,
  error_message: 'its stubs are generated: build the command and this machine\'s backend, or put gangway on PATH',
)
if host_runtime.disabled()
  jni_dep = dependency('', required: false)
  host_dep = dependency('', required: false)
  host_jit_dep = host_dep
  class_path_dep = host_dep
  jvm_dep = host_dep
  subdir_done()
endif

# jni.h is the same for every Linux architecture, so the build machine's serves cross builds too.
jni_include_dirs = [jdk / 'include', jdk / 'include/linux']
jni_dep = declare_dependency(
  compile_args: ['-isystem' + jni_include_dirs[0], '-isystem' + jni_include_dirs[1]],
)

host_include = include_directories('include')
host_dependencies = [call_dep, abi_dep, trace_dep, jni_dep, threads_dep, dependency('dl')]
host_sources = files(
  'checked/checked_call.cc',
  'checked/ledger.cc',
  'checked/memory_rules.cc',
  'checked/reports.cc',
  'checked/rules.cc',
  'checked/thread_checks.cc',
  'checked/validity.cc',
  'classes/class_loading.cc',
  'classes/class_table.cc',
  'classes/java_text.cc',
  'core/boxes.cc',
  'core/buffers.cc',
  'core/charsets.cc',
  'core/core_call.cc',
  'core/core_classes.cc',
  'core/enums.cc',
  'core/lists.cc',
  'core/objects.cc',
  'core/properties.cc',
  'core/reflection.cc',
  'core/side_tables.cc',
  'core/string_builders.cc',
  'core/strings.cc',
  'core/system.cc',
  'core/throwables.cc',
  'heap/collection.cc',
  'heap/default_heap.cc',
  'heap/references.cc',
  'heap/space.cc',
  'host_runtime.cc',
  'interpreter/arithmetic.cc',
  'interpreter/constant_pool.cc',
  'interpreter/decoder.cc',
  'interpreter/effects.cc',
  'interpreter/initializers.cc',
  'interpreter/interpreter.cc',
  'interpreter/object_instructions.cc',
  'interpreter/refusals.cc',
  'interpreter/resolution.cc',
  'interpreter/verifier.cc',
  'interpreter/write_search.cc',
  'jni/inspection.cc',
  'jni/java_vm.cc',
  'jni/jni_arrays.cc',
  'jni/jni_buffers.cc',
  'jni/jni_classes.cc',
  'jni/jni_entry.cc',
  'jni/jni_exceptions.cc',
  'jni/jni_fields.cc',
  'jni/jni_log.cc',
  'jni/jni_members.cc',
  'jni/jni_references.cc',
  'jni/jni_strings.cc',
  'jni/jni_tables.cc',
  'jni/native_copies.cc',
  'linking/binder.cc',
  'linking/generic_moves.cc',
  'linking/libraries.cc',
  'linking/linker.cc',
  'linking/tables.cc',
  'process/fork.cc',
  'process/shutdown.cc',
  'threads/attach.cc',
  'threads/calls.cc',
  'threads/checkpoints.cc',
  'threads/entry_points.cc',
  'threads/exceptions.cc',
  'threads/frames.cc',
  'threads/host_thread.cc',
  'threads/monitors.cc',
  'threads/pauses.cc',
  'threads/stub_calls.cc',
  'threads/suspension.cc',
  'threads/thread_list.cc',
  'threads/thread_memory.cc',
  'upcalls/callback_list.cc',
  'upcalls/upcalls.cc',
)
java_arch = {'x86': 'i386', 'x86_64': 'amd64'}.get(host_machine.cpu_family(), host_machine.cpu_family())
# The x87 would round a double's arithmetic twice, and Java's is rounded once.
host_float_args = host_machine.cpu_family() == 'x86' ? ['-msse2', '-mfpmath=sse'] : []
# A fence suits a runtime of any transition. ThreadSanitizer sees only the polls that are calls.
host_generic_object = custom_target(
  output: 'host_generic.o',
  command: [
    generate_generic, '--profile', 'host', '--entry', 'array', '--transition', 'fence',
    '--prefix', 'gangway_host', get_option('b_sanitize') == 'thread' ? ['--polls', 'call'] : [],
  ],
)
host_lib = static_library(
  'gangway-host',
  host_sources,
  host_generic_object,
  # clang cannot see that generated code reads a method record's private fields.
  cpp_args: cpp.get_supported_arguments('-Wno-unused-private-field') + inlining_args
  + host_float_args + ['-DGANGWAY_JAVA_ARCH="@0@"'.format(java_arch)],
  include_directories: [host_include, '.', input_include],
  dependencies: host_dependencies,
  override_options: as_one,
  install: true,
)
# Objects that were made with no --profile require this symbol. In the archive, --exclude-libs would
# hide it from stubs that are in another shared library than the runtime.
host_link_args = [
  '-Wl,--defsym=@0@=1,--export-dynamic-symbol=@0@'.format('gangway_stubs_need_the_host_runtime_or_name_a_profile'),
]
host_dep = declare_dependency(
  link_with: host_lib,
  link_args: host_link_args,
  include_directories: host_include,
  dependencies: host_dependencies,
)

subdir('call_sites')
subdir('class_path')
subdir('jvm')
