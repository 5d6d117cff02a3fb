# Debian keeps each version of LLVM in a folder of its own, and libclang has no pkg-config file.
llvm_folders = [get_option('llvm')]
if get_option('llvm') == ''
  llvm_folders = ['/usr', '/usr/local']
  foreach version : range(14, 25)
    llvm_folders += '/usr/lib/llvm-@0@'.format(version)
  endforeach
endif
libclang_args = []
foreach folder : llvm_folders
  foreach name : ['lib/libclang.so', 'lib64/libclang.so', 'lib/libclang.so.1']
    if fs.is_file(folder / 'include/clang-c/Index.h') and fs.exists(folder / name)
      libclang_args = ['-idirafter', folder / 'include', '-DGANGWAY_LIBCLANG="@0@"'.format(folder / name)]
    endif
  endforeach
endforeach
c_headers = get_option('libclang').require(
  libclang_args.length() > 0,
  error_message: 'it needs libclang and clang-c/Index.h: install them, or name their prefix with -Dllvm=FOLDER',
)

c_header_include = include_directories('.')
c_header_sources = files('no_libclang.cc')
if c_headers.allowed()
  c_header_sources = files(
    'c_header.cc',
    'clang_arguments.cc',
    'clang_records.cc',
    'clang_types.cc',
    'declared_types.cc',
    'doubts.cc',
    'libclang.cc',
    'linkage.cc',
    'macros.cc',
    'own_files.cc',
    'pack_pragmas.cc',
    'parsed_header.cc',
  )
endif

# That libclang is the build machine's, so a command for another machine goes without.
c_header_dep = declare_dependency(
  link_with: static_library(
    'gangway-c-header',
    meson.is_cross_build() ? 'no_libclang.cc' : c_header_sources,
    cpp_args: libclang_args,
    dependencies: [class_file_dep, dependency('dl', required: c_headers.enabled())],
    override_options: as_one,
    build_by_default: false,
  ),
  include_directories: c_header_include,
  dependencies: class_file_dep,
)
