// A row for each instruction set, and its numbers for ELF. Only platforms.cc reads them.
#pragma once

#include <algorithm>

#include "platform.h"

namespace gangway::rows {

inline constexpr std::array<uint8_t, 8> kInOrder = {0, 1, 2, 3, 4, 5, 6, 7};

// Functions start a cache line on x86, where a fast path that straddles two takes an extra fetch.
inline constexpr InstructionSet kX86 = {
    .id = Isa::kX86,
    .word = 4,
    .core = {8, "r", {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"}},
    .floats = {8, "xmm", {}},
    .float_register_size = 8,
    .vector_register_size = 16,
    .has_paired_floats = false,
    .has_segments = true,
    .stores_immediates = true,
    .pushes_arguments = true,
    .signs_returns = false,
    .has_coherent_code = true,
    .code_address_bit = 0,
    .function_alignment = 64,
    .trap_byte = 0xcc,  // int3
    .dwarf = {4, 8, 21, kInOrder},
};

inline constexpr InstructionSet kX86_64 = {
    .id = Isa::kX86_64,
    .word = 8,
    .core = {16, "r", {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"}},
    .floats = {16, "xmm", {}},
    .float_register_size = 8,
    .vector_register_size = 16,
    .has_paired_floats = false,
    .has_segments = true,
    .stores_immediates = true,
    .pushes_arguments = false,
    .signs_returns = false,
    .has_coherent_code = true,
    .code_address_bit = 0,
    .function_alignment = 64,
    .trap_byte = 0xcc,
    .dwarf = {7, 16, 17, {0, 2, 1, 3, 7, 6, 4, 5}},
};

inline constexpr InstructionSet kThumb2 = {
    .id = Isa::kThumb2,
    .word = 4,
    .core = {16,
             "r",
             {"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "sp",
              "lr", "pc"}},
    .floats = {32, "s", {}},
    .float_register_size = 8,
    .vector_register_size = 8,
    .has_paired_floats = true,
    .has_segments = false,
    .stores_immediates = false,
    .pushes_arguments = false,
    .signs_returns = false,
    .has_coherent_code = false,
    .code_address_bit = 1,
    .function_alignment = 16,
    .trap_byte = 0xde,  // Each half of udf.
    .dwarf = {13, 14, 64, kInOrder},
};

inline constexpr InstructionSet kAarch64 = {
    .id = Isa::kAarch64,
    .word = 8,
    .core = {32, "x",
             [] {
               std::array<char[5], 32> names{};
               std::copy_n("sp", 2, names[31]);
               return names;
             }()},
    .floats = {32, "d", {}},
    .float_register_size = 16,
    .vector_register_size = 16,
    .has_paired_floats = false,
    .has_segments = false,
    .stores_immediates = false,
    .pushes_arguments = false,
    .signs_returns = true,
    .has_coherent_code = false,
    .code_address_bit = 0,
    .function_alignment = 16,
    .trap_byte = 0x00,  // udf
    .dwarf = {31, 30, 64, kInOrder},
};

inline constexpr InstructionSet kRiscv64 = {
    .id = Isa::kRiscv64,
    .word = 8,
    .core = {32, "x", {"zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
                       "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
                       "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"}},
    .floats = {32, "f", {"ft0", "ft1", "ft2",  "ft3",  "ft4", "ft5", "ft6",  "ft7",
                         "fs0", "fs1", "fa0",  "fa1",  "fa2", "fa3", "fa4",  "fa5",
                         "fa6", "fa7", "fs2",  "fs3",  "fs4", "fs5", "fs6",  "fs7",
                         "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"}},
    .float_register_size = 8,
    .vector_register_size = 8,
    .has_paired_floats = false,
    .has_segments = false,
    .stores_immediates = false,
    .pushes_arguments = false,
    .signs_returns = false,
    .has_coherent_code = false,
    .code_address_bit = 0,
    .function_alignment = 16,
    .trap_byte = 0x00,  // Each half of c.unimp.
    .dwarf = {2, 1, 32, kInOrder},
};

constexpr ElfNumbers X86Elf(uint16_t machine) {
  return {.machine = machine,
          .flags = 0,
          .pointer_relocation = 1,      // R_386_32, R_X86_64_64
          .pc_relative_relocation = 2,  // R_386_PC32, R_X86_64_PC32
          .code_mapping_symbol = "",
          .feature_property = 0xc0000002,  // GNU_PROPERTY_X86_FEATURE_1_AND
          .landing_pad_features = 3,       // IBT and SHSTK
          .signed_return_features = 0,
          .arm_attributes = {}};
}
inline constexpr ElfNumbers kX86Elf = X86Elf(3);      // EM_386
inline constexpr ElfNumbers kX86_64Elf = X86Elf(62);  // EM_X86_64

// "Build attributes", in the Addenda to the ABI for the Arm Architecture.
template <uint8_t kVfpArguments>
inline constexpr std::array<uint8_t, 16> kArmAttributes = {
    6,  10,             // Tag_CPU_arch: v7
    7,  'A',            // Tag_CPU_arch_profile
    9,  2,              // Tag_THUMB_ISA_use: Thumb-2
    10, 4,              // Tag_FP_arch: VFPv3-D16
    23, 3,              // Tag_ABI_FP_number_model: IEEE 754. Without it, ld skips tag 28.
    24, 1,              // Tag_ABI_align_needed: 8 bytes
    25, 1,              // Tag_ABI_align_preserved: 8 bytes
    28, kVfpArguments,  // Tag_ABI_VFP_args
};

constexpr ElfNumbers ArmElf(std::span<const uint8_t> attributes) {
  return {.machine = 40,                // EM_ARM
          .flags = 0x05000000,          // EF_ARM_EABI_VER5
          .pointer_relocation = 2,      // R_ARM_ABS32
          .pc_relative_relocation = 3,  // R_ARM_REL32
          .code_mapping_symbol = "$t",
          .feature_property = 0,
          .landing_pad_features = 0,
          .signed_return_features = 0,
          .arm_attributes = attributes};
}
inline constexpr ElfNumbers kArmElf = ArmElf(kArmAttributes<1>);
// A softfp object claims to suit either convention: its header declares each stub's own, and that
// lets a hard-float program call them.
inline constexpr ElfNumbers kArmSoftFpElf = ArmElf(kArmAttributes<3>);

inline constexpr ElfNumbers kAarch64Elf = {
    .machine = 183,  // EM_AARCH64
    .flags = 0,
    .pointer_relocation = 257,      // R_AARCH64_ABS64
    .pc_relative_relocation = 261,  // R_AARCH64_PREL32
    .code_mapping_symbol = "$x",
    .feature_property = 0xc0000000,  // GNU_PROPERTY_AARCH64_FEATURE_1_AND
    .landing_pad_features = 1 | 4,   // BTI and GCS
    .signed_return_features = 2,     // PAC
    .arm_attributes = {},
};

inline constexpr ElfNumbers kRiscv64Elf = {
    .machine = 243,                // EM_RISCV
    .flags = 0x1 | 0x4,            // EF_RISCV_RVC and EF_RISCV_FLOAT_ABI_DOUBLE
    .pointer_relocation = 2,       // R_RISCV_64
    .pc_relative_relocation = 57,  // R_RISCV_32_PCREL
    .code_mapping_symbol = "$x",
    .feature_property = 0,
    .landing_pad_features = 0,
    .signed_return_features = 0,
    .arm_attributes = {},
};

}  // namespace gangway::rows
