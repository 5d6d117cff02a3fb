# Tests spend longer compiling than running.
test_options = ['optimization=0']

# Under qemu the differential tests spend longer running. There, code with nothing particular to an
# architecture is left to the two x86 builds, which cover both sizes of word.
is_emulated = meson.is_cross_build() and not host_machine.cpu_family().startswith('x86')
differential_options = is_emulated ? ['optimization=1'] : test_options

# In a cross build, scripts/test runs the suite `quick` and leaves the rest to .ci/run. It has the
# tests that need no library to be compiled, and the differential tests where they run natively.
differential_suite = is_emulated or is_windows ? [] : ['quick']

# The host runtime and the command are for Linux, and so are most of the tests.
if is_windows
  gtest_dep = cpp.find_library('gmock_main')
  subdir('stubs')
  subdir('c_calls')
  subdir('windows')
  subdir('c_header')
  subdir('release')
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

if profile_file_dep.found()
  subdir('fuzz')
  subdir('input')
endif
if not is_emulated
  subdir('trace')
endif
if host_dep.found()
  subdir('host')
  subdir('interpreter')
endif
if is_variable('hotspot_jar')
  subdir('hotspot')
endif
subdir('c')
subdir('release')
if reads_c_headers
  subdir('c_header')
endif
if host_dep.found() and not meson.is_cross_build()
  subdir('call')
endif
# The manual's commands are for x86-64, and name no sanitizer's library.
if jvm_dep.found() and gangway_target == 'x86_64' and get_option('b_sanitize') == 'none'
  subdir('manual')
endif
if host_jit_dep.found()
  subdir('jit')
endif
if is_emulated and host_jit_dep.found() and gangway_target in ['arm', 'arm64']
  subdir('kernel')
endif
if is_variable('ffi_adapter')
  subdir('libffi')
endif
if is_variable('lua_ffi')
  subdir('lua')
endif
# Those profiles are for 64-bit targets.
if is_variable('call_dep') and cpp.sizeof('void*') == 8
  subdir('known_runtimes')
endif
