subdir('0.1.0')
