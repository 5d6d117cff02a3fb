c_test_options = test_options + ['c_std=c99']

test(
  'c_api_bytes_only',
  executable(
    'bytes_only_test',
    'bytes_only_test.c',
    c_no_cache_source,
    link_with: c_generator_lib,
    include_directories: c_api_include,
    dependencies: stubgen_dep,
    override_options: c_test_options,
  ),
)

# It replaces operator new, so it is in no sanitizer's suite.
test(
  'c_api_exceptions',
  executable(
    'exceptions_test',
    'exceptions_test.cc',
    dependencies: [c_api_dep, threads_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest',
  timeout: 300,
)

call_test_stubs = []
foreach prefix, profile : {'own': 'plain', 'host': 'host'}
  call_test_stubs += custom_target(
    output: prefix + '_generic.o',
    command: [generate_generic, '--profile', profile, '--entry', 'pointers', '--prefix', prefix, '--trampolines', '4'],
  )
endforeach
call_test = executable(
  'call_test',
  'call_test.c',
  call_test_stubs,
  dependencies: [call_dep, threads_dep],
  link_args: '-Wl,--wrap=malloc',
  link_language: call_stands_alone ? 'c' : 'cpp',
  override_options: c_test_options,
)
test('gangway-call', call_test, suite: ['asan', 'tsan'])
test('gangway-call, a freed trampoline', call_test, args: 'abort')
test('gangway-call, the wrong table', call_test, args: 'table')

if not jit_dep.found()
  subdir_done()
endif

test(
  'c_api',
  executable('c_api_test', 'c_api_test.c', dependencies: c_api_dep, override_options: c_test_options),
  suite: ['asan', 'tsan'],
)

# Through the shared library, which must then export all that these use.
foreach name : ['shapes', 'jit', 'profiles']
  test(
    'c_api_' + name,
    executable(
      name + '_test',
      name + '_test.c',
      c_args: [
        '-pedantic',
        '-funwind-tables', # gcc 12 leaves them out of RISC-V's C.
        '-DHAS_PROFILE_FILES=@0@'.format(c_has_profile_files.to_int()),
        '-DPROJECT_VERSION="@0@"'.format(meson.project_version()),
      ],
      dependencies: dependency('gangway-c-shared'),
      link_args: '-Wl,--allow-shlib-undefined', # A cross linker would not find vixl.
      override_options: c_test_options,
    ),
  )
endforeach
test(
  'c_api_exports',
  find_program('exports_test.sh'),
  args: [c_shared_lib, meson.project_source_root() / 'capi/include/gangway'],
)
