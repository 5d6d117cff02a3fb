subdir('input')
subdir('profile')
subdir('object')
subdir('output')
