# All that differs between operating systems. A header here names no system's types, and each system
# has a folder of sources. Generating bytes needs none of it.
os_include = include_directories('.')
linux_sources = files(
  'linux/account.cc',
  'linux/background_thread.cc',
  'linux/brief_file.cc',
  'linux/code_memory.cc',
  'linux/code_range.cc',
  'linux/empty_object.cc',
  'linux/waiting.cc',
  'linux/exits.cc',
  'linux/instruction_cache.cc',
  'linux/jit_dump.cc',
  'linux/library.cc',
  'linux/loaded_range.cc',
  'linux/made_library.cc',
  'linux/pages.cc',
  'linux/private_file.cc',
  'linux/profiler_log.cc',
  'linux/scheduler_counts.cc',
  'linux/this_process.cc',
  'linux/thread_farewell.cc',
  'linux/this_thread.cc',
)
# Only what tracing and the code cache need, as the host runtime is for Linux.
windows_sources = files(
  'windows/absent.cc',
  'windows/background_thread.cc',
  'windows/code_range.cc',
  'windows/waiting.cc',
  'windows/pages.cc',
  'windows/private_file.cc',
  'windows/this_process.cc',
  'windows/thread_farewell.cc',
)
os_sources = is_windows ? windows_sources : linux_sources
os_library_dep = is_windows ? cpp.find_library('synchronization') : dependency('dl')
os_sees = {'include_directories': os_include, 'dependencies': [abi_dep, threads_dep, os_library_dep]}

os_lib = static_library(
  'gangway-os',
  os_sources,
  kwargs: os_sees + small,  # Its time is the system's, and every JIT links it.
  install: true,
)
os_dep = declare_dependency(link_with: os_lib, kwargs: os_sees)
