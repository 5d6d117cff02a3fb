c_header_python = find_program('python3', native: true)
c_header_env = {
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': meson.current_source_dir() / '../output',
  'GANGWAY': find_program('gangway').full_path(),
}
c_header_target = {'TARGET': gangway_target, 'CC': '\n'.join(meson.get_compiler('c').cmd_array())}
c_header_tests = {'random headers': 'random'}
if not is_windows
  c_header_tests += {'C libraries': 'libraries'}
endif
if not meson.is_cross_build()
  c_header_tests += {'C headers': 'header', 'rows of headers': 'rows', 'JSON': 'json'}
endif
# A program among its arguments is what makes Meson tell a script how to run such programs.
c_header_program = is_variable('run_dylib') ? run_dylib : own_runtime
foreach name, script : c_header_tests
  runs_on_target = script in ['random', 'libraries']
  test(
    name,
    c_header_python,
    args: [files(script + '_test.py'), runs_on_target ? c_header_program : []],
    env: c_header_env + (runs_on_target ? c_header_target : {}),
    depends: meson.is_cross_build() ? [] : command_exe,
    suite: 'quick',
    timeout: 300,
  )
endforeach

if is_windows or not host_dep.found() or not has_test_libraries
  subdir_done()
endif

# It is linked as C++, as only that has a cross build's folder of libraries.
direct_ball = executable('direct_ball', 'direct_ball.c', link_args: ['-lchipmunk'], link_language: 'cpp')
test(
  'chipmunk',
  c_header_python,
  args: [files('chipmunk_test.py'), bouncing_ball, direct_ball],
)

gsl_stubs = custom_target(
  output: ['gsl_stubs.o', 'gsl_stubs.h'],
  command: [
    find_program('gangway'), 'gen', '--target', gangway_target, '--prefix', 'stubs',
    '--link-natives', '--fast', '*_arc*', '--critical', '*_real', '-o', '@OUTPUT0@',
    '--header', '@OUTPUT1@', '<gsl/gsl_complex_math.h>',
  ],
)
test(
  'gsl',
  executable(
    'gsl_test',
    'gsl_test.cc',
    gsl_stubs,
    # libgsl leaves the choice of a BLAS to the program.
    link_args: ['-lgsl', '-Wl,--push-state,--no-as-needed', '-lgslcblas', '-Wl,--pop-state'],
    dependencies: [host_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest',
)
