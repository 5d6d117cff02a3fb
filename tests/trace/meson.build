trace_test_environment = {
  'PROTOC': find_program('protoc', native: true).full_path(),
  'TRACE_PROTO_DIR': meson.current_source_dir(),
}
decoded_trace_lib = static_library(
  'decoded-trace',
  'decoded_trace.cc',
  dependencies: [trace_dep, gtest_dep],
  override_options: test_options,
)
trace_test_sources = files('frame_test.cc', 'slice_test.cc')
if not meson.is_cross_build()
  trace_test_sources += files('session_test.cc', 'summary_test.cc')
endif
trace_test = executable(
  'trace_test',
  trace_test_sources,
  link_with: decoded_trace_lib,
  dependencies: [trace_dep, trace_summary_dep, gtest_dep],
  override_options: test_options,
)

# TSan does not let the child of a fork start a thread, as the session's tests do.
foreach name, part : {
  'trace': {'filter': '-Threads.*:Slices.*:Frames.*', 'suite': ['asan']},
  'trace_threads': {'filter': 'Threads.*:Slices.*:Frames.*', 'suite': ['asan', 'tsan']},
}
  test(
    name,
    trace_test,
    args: '--gtest_filter=' + part['filter'],
    env: trace_test_environment,
    suite: part['suite'],
    protocol: 'gtest',
    timeout: 600,
  )
endforeach

# These replace operator new and fork among threads, so they are in no sanitizer's suite.
tracing_plugin = shared_module(
  'tracing_plugin',
  'plugin.cc',
  dependencies: trace_dep,
  # A library that exports one of the C++ library's unique symbols can never be unloaded.
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,--exclude-libs,ALL',
  override_options: test_options,
)
test(
  'trace_guest',
  executable(
    'trace_guest_test',
    'descriptor_test.cc',
    'interference.cc',
    'lifetime_test.cc',
    'memory_test.cc',
    link_with: decoded_trace_lib,
    link_args: '-Wl,--wrap=mmap64,--wrap=open64,--wrap=pthread_create,--wrap=syscall',
    dependencies: [trace_dep, gtest_dep],
    override_options: test_options,
  ),
  env: trace_test_environment + {'TRACING_PLUGIN': tracing_plugin.full_path()},
  depends: tracing_plugin,
  protocol: 'gtest',
  timeout: 600,
)

if not host_dep.found()
  subdir_done()
endif

traced_stubs = custom_target(
  input: 'natives.list',
  output: ['traced_stubs.o', 'traced_stubs.h'],
  command: [
    find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', 'traced',
    '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT@',
  ],
)
host_trace_test = executable(
  'host_trace_test',
  'host_trace_test.cc',
  traced_stubs,
  link_with: decoded_trace_lib,
  dependencies: [host_dep, gtest_dep],
  export_dynamic: true,
  override_options: test_options,
)
test(
  'host_trace',
  host_trace_test,
  args: '--gtest_filter=HostTrace.*',
  env: trace_test_environment,
  suite: ['asan', 'tsan'],
  protocol: 'gtest',
  timeout: 180,
)

# An emulator's translating would count as a thread's own time, and so as its fault.
if not meson.is_cross_build()
  test(
    'late_safepoint',
    host_trace_test,
    args: '--gtest_filter=LateSafepoint.*',
    env: trace_test_environment + {
      'GANGWAY': command_exe.full_path(),
      'LATE_SAFEPOINT': late_safepoint.full_path(),
    },
    depends: [command_exe, late_safepoint],
    protocol: 'gtest',
    timeout: 180,
  )
endif
