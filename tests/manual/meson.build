manual_needs = [command_exe]
foreach component, package : packages
  manual_needs += package['archives']
endforeach
foreach part : ['Fragments', 'Programs', 'Transcripts', 'Tutorial']
  test(
    'manual ' + part.to_lower(),
    output_test_python,
    args: [files('manual_test.py'), part],
    env: output_test_env + {
      'BUILD': meson.project_build_root(),
      'PYTHONPATH': meson.current_source_dir() / '../output',
    },
    depends: manual_needs,
    suite: 'manual',
    timeout: 300,
  )
endforeach
test(
  'manual reference',
  output_test_python,
  args: files('reference_test.py'),
  env: output_test_env + {'PYTHONPATH': meson.current_source_dir() / '../output'},
  depends: command_exe,
  suite: 'manual',
)
