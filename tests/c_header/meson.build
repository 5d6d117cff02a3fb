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
