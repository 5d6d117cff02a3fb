arch_include = include_directories('.')
# Trampolines and listings use RISC-V's encoder, so that is always built.
arch_common_sources = files('backends.cc', 'host_backend.cc', 'riscv64/instructions.cc', 'trampolines.cc')
arch_sources = arch_common_sources
arch_libraries = []

# Each backend: its source, a header of the library that it is built on, and its function.
backend_table = {
  'x86': ['x86/x86.cc', 'xbyak/xbyak.h', 'NewX86Assembler'],
  'x86_64': ['x86_64/x86_64.cc', 'xbyak/xbyak.h', 'NewX86_64Assembler'],
  'arm': ['arm/thumb2.cc', 'aarch32/assembler-aarch32.h', 'NewArmAssembler'],
  'arm64': ['arm64/arm64.cc', 'aarch64/assembler-aarch64.h', 'NewArm64Assembler'],
  'riscv64': ['riscv64/riscv64.cc', 'cstdint', 'NewRiscv64Assembler'],
}

backends = []
foreach name, backend : backend_table
  feature = get_option(name)
  needs = []
  if name.startswith('arm')
    needs += dependency('vixl', required: feature, include_type: 'system')
    if not needs[0].found()
      continue
    endif
  endif
  # A vixl built for a 32-bit machine has no AArch64 assembler.
  has_target = name != 'arm64' or cpp.get_define('VIXL_INCLUDE_TARGET_A64', dependencies: needs) != ''
  feature = feature.require(has_target, error_message: 'this vixl has no AArch64 assembler')
  if cpp.has_header(backend[1], dependencies: needs, required: feature)
    backends += name
    arch_sources += files(backend[0])
    arch_libraries += needs
  endif
endforeach

arch_args = ['-DGANGWAY_HOST_BACKEND=' + (native_backend in backends ? backend_table[native_backend][2] : 'nullptr')]
foreach name, backend : backend_table
  arch_args += '-DGANGWAY_BACKEND_@0@=@1@'.format(name.to_upper(), name in backends ? backend[2] : 'nullptr')
endforeach

arch_lib = static_library(
  'gangway-arch',
  arch_sources,
  cpp_args: arch_args + quick_args,
  dependencies: [assembler_dep, arch_libraries],
  install: true,
  # The two x86 backends include xbyak in different modes. They remember what it encodes, so it
  # need not be quick.
  override_options: ['unity=off'] + (native_backend.startswith('x86') ? small_options : []),
)
arch_dep = declare_dependency(
  link_with: arch_lib,
  include_directories: arch_include,
  dependencies: assembler_dep,
)
summary('backends', backends, list_sep: ' ')
