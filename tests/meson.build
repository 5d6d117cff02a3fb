# Tests spend longer compiling than running.
test_options = ['optimization=0']

# The host runtime and the command are for Linux, and so are most of the tests.
if is_windows
  gtest_dep = cpp.find_library('gmock_main')
  subdir('stubs')
  subdir('c_calls')
  subdir('windows')
  subdir_done()
endif

# Debian ships GoogleTest compiled for most architectures, which saves building it for each.
gtest_dep = dependency('gmock_main')

subdir('generator')
subdir('output')
subdir('apple')
subdir('stubs')
subdir('c_calls')

if is_variable('downcall_probe')
  subdir('benchmarks')
endif

if input_dep.found()
  subdir('fuzz')
  subdir('input')
endif
# No part of tracing depends on the processor, and its tests are slow to build.
if gangway_target != 'riscv64'
  subdir('trace')
endif
if host_dep.found()
  subdir('host')
endif
if is_variable('hotspot_jar')
  subdir('hotspot')
endif
subdir('c')
subdir('release')
if reads_c_headers and has_test_libraries
  subdir('c_header')
endif
if host_dep.found() and not meson.is_cross_build()
  subdir('call')
endif
if host_jit_dep.found()
  subdir('jit')
endif
if is_variable('ffi_adapter')
  subdir('libffi')
endif
