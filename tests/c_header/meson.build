c_header_python = find_program('python3', native: true)

if not meson.is_cross_build()
  test(
    'C headers',
    c_header_python,
    args: files('header_test.py'),
    env: {
      'GANGWAY': command_exe.full_path(),
      'PYTHONDONTWRITEBYTECODE': '1',
      'PYTHONPATH': meson.current_source_dir() / '../output',
    },
    depends: command_exe,
    timeout: 300,
  )
endif

if not host_dep.found()
  subdir_done()
endif

# It is linked as C++, as only that has a cross build's folder of libraries.
direct_ball = executable('direct_ball', 'direct_ball.c', link_args: ['-lchipmunk'], link_language: 'cpp')
test(
  'chipmunk',
  c_header_python,
  args: [files('chipmunk_test.py'), bouncing_ball, direct_ball],
  suite: ci_if_cross,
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
  suite: ci_if_cross,
  protocol: 'gtest',
)
