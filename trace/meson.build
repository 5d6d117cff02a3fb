# Both are only headers, with no pkg-config file.
cpp.has_header('protozero/pbf_builder.hpp', required: true)
cpp.has_header('utf8cpp/utf8.h', required: true)

trace_include = include_directories('include')
trace_sees = {'include_directories': trace_include, 'dependencies': os_dep}
trace_sources = files(
  'frame_record.cc',
  'frame_timeline.cc',
  'packet_writer.cc',
  'thread_buffer.cc',
  'thread_recorder.cc',
  'thread_track.cc',
  'thread_usage.cc',
  'trace.cc',
  'trace_encoder.cc',
  'trace_file.cc',
  'trace_frame.cc',
  'trace_session.cc',
)
trace_lib = static_library(
  'gangway-trace',
  trace_sources,
  kwargs: trace_sees,
  install: true,
)
trace_dep = declare_dependency(link_with: trace_lib, kwargs: trace_sees)

# Private: only the command, the tests and the benchmark read traces.
trace_summary_include = include_directories('.', 'summary')
trace_summary_dep = declare_dependency(
  link_with: static_library(
    'gangway-trace-summary',
    'summary/trace_reader.cc',
    'summary/trace_summary.cc',
    include_directories: trace_summary_include,
    dependencies: abi_dep,
    build_by_default: false,
  ),
  include_directories: trace_summary_include,
  dependencies: abi_dep,
)
