subdir('input')
subdir('profile')
subdir('output')
