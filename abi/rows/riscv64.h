// RV64GC, its lp64d convention and its numbers for ELF. Only platforms.cc reads them.
#pragma once

#include "instruction_sets.h"
#include "native_abis.h"

namespace gangway::rows {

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

inline constexpr ElfNumbers kRiscv64Elf = {
    .machine = 243,                // EM_RISCV
    .flags = 0x1 | 0x4,            // EF_RISCV_RVC and EF_RISCV_FLOAT_ABI_DOUBLE
    .pointer_relocation = 2,       // R_RISCV_64
    .pc_relative_relocation = 57,  // R_RISCV_32_PCREL
    .code_mapping_symbol = "$x",
    .feature_property = 0,
    .landing_pad_features = 0,
    .signed_return_features = 0,
};

inline constexpr std::array kA0ToA7 = {R(10), R(11), R(12), R(13), R(14), R(15), R(16), R(17)};
inline constexpr std::array kFa0ToFa7 = {F(10), F(11), F(12), F(13), F(14), F(15), F(16), F(17)};

inline constexpr NativeAbi kRiscv64Abi = {
    .c = {.target = Target::kRiscv64,
          .family = &kRiscvFamily,
          .core_arguments = kA0ToA7,
          .float_arguments = kFa0ToFa7,
          .core_results = {R(10), R(11)},
          .float_result_register = F(10),
          .stack_slot_size = 8,
          .floats_overflow_to_core = true,
          .widens_integers = true,
          .variadic_in_core = true},
    .data_model = {8, 8, 16, 16},
    .stack_alignment = 16,
    .push_alignment = 16,
    .caller_saved = Span(R(5), R(7)) | Span(R(10), R(17)) | Span(R(28), R(30)) | Span(F(0), F(7)) |
                    Span(F(10), F(17)) | Span(F(28), F(31)),
    .callee_saved = Span(R(8), R(9)) | Span(R(18), R(27)) | Span(F(8), F(9)) | Span(F(18), F(27)),
    .reserved = {R(31)},  // The backend's own, as most offsets and constants need a register.
    .link = R(1),
    .frame_pointer = R(8),
    .frame_pointer_bias = 16,
    .thread = R(9),  // The compressed loads can name it.
    .method = R(28),
};

}  // namespace gangway::rows
