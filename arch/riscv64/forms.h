// The encodings, from the RISC-V Instruction Set Manual, Volume I. Only instructions.cc reads them.
#pragma once

#include "instructions.h"

namespace gangway::riscv::forms {

// `count` bits of a value, from bit `low` up, lie in the instruction from bit `at` up.
struct Slice {
  uint8_t low = 0;
  uint8_t count = 0;
  uint8_t at = 0;
};

constexpr Slice Bits(uint8_t high, uint8_t low, uint8_t at) {
  return {low, static_cast<uint8_t>(high - low + 1), at};
}
constexpr Slice Bit(uint8_t bit, uint8_t at) { return {bit, 1, at}; }

// An operand fits a form if it can be read back from it. So one with no slices must be its `base`,
// and two with the same slices must be equal.
struct Field {
  enum class Kind : uint8_t { kNone, kCore, kFloat, kUnsigned, kSigned, kUpper, kDistance };

  constexpr Field Without(int value) const {
    Field field = *this;
    field.excluded |= 1 << value;
    return field;
  }

  Kind kind = Kind::kNone;
  std::array<Slice, 8> slices{};  // The first has the highest bit.
  uint8_t base = 0;
  uint8_t excluded = 0;  // A bit for each small value that would make it another instruction.
};

struct Form {
  Op op;
  const char* text;  // With a % for each operand.
  uint32_t bits;
  std::array<Field, 3> fields{};
};

using enum Field::Kind;

constexpr Field Any(Field::Kind kind, uint8_t at) { return {kind, {Bits(4, 0, at)}}; }
// Most compressed forms have only x8 to x15, or f8 to f15.
constexpr Field Common(Field::Kind kind, uint8_t at) { return {kind, {Bits(2, 0, at)}, 8}; }

inline constexpr Field kRd = Any(kCore, 7), kRs1 = Any(kCore, 15), kRs2 = Any(kCore, 20);
inline constexpr Field kFd = Any(kFloat, 7), kFs1 = Any(kFloat, 15), kFs2 = Any(kFloat, 20);
inline constexpr Field kIType = {kSigned, {Bits(11, 0, 20)}};
inline constexpr Field kSType = {kSigned, {Bits(11, 5, 25), Bits(4, 0, 7)}};
inline constexpr Field kUType = {kUpper, {Bits(19, 0, 12)}};
inline constexpr Field kBType = {kDistance,
                                 {Bit(12, 31), Bit(11, 7), Bits(10, 5, 25), Bits(4, 1, 8)}};
inline constexpr Field kJType = {kDistance,
                                 {Bit(20, 31), Bits(19, 12, 12), Bit(11, 20), Bits(10, 1, 21)}};
inline constexpr Field kShift = {kUnsigned, {Bits(5, 0, 20)}};

// Of the compressed forms.
inline constexpr Field kCRd = kRd.Without(kZero), kCRs2 = Any(kCore, 2), kCFs2 = Any(kFloat, 2);
inline constexpr Field kHigh = Common(kCore, 7), kLow = Common(kCore, 2);
inline constexpr Field kLowFloat = Common(kFloat, 2);
inline constexpr Field kOnlySp = {kCore, {}, kSp}, kOnlyZero = {kCore, {}, kZero};
inline constexpr Field kSmall = {kSigned, {Bit(5, 12), Bits(4, 0, 2)}};
inline constexpr Field kSmallUpper = Field{kUpper, kSmall.slices}.Without(0);
inline constexpr Field kSmallShift = Field{kUnsigned, kSmall.slices}.Without(0);
inline constexpr Field kStackAddress =
    Field{kUnsigned, {Bits(9, 6, 7), Bits(5, 4, 11), Bit(3, 5), Bit(2, 6)}}.Without(0);
inline constexpr Field kStackChange =
    Field{kSigned, {Bit(9, 12), Bits(8, 7, 3), Bit(6, 5), Bit(5, 2), Bit(4, 6)}}.Without(0);
inline constexpr Field kWords = {kUnsigned, {Bit(6, 5), Bits(5, 3, 10), Bit(2, 6)}};
inline constexpr Field kDoubles = {kUnsigned, {Bits(7, 6, 5), Bits(5, 3, 10)}};
inline constexpr Field kLoadedWords = {kUnsigned, {Bits(7, 6, 2), Bit(5, 12), Bits(4, 2, 4)}};
inline constexpr Field kLoadedDoubles = {kUnsigned, {Bits(8, 6, 2), Bit(5, 12), Bits(4, 3, 5)}};
inline constexpr Field kStoredWords = {kUnsigned, {Bits(7, 6, 7), Bits(5, 2, 9)}};
inline constexpr Field kStoredDoubles = {kUnsigned, {Bits(8, 6, 7), Bits(5, 3, 10)}};
inline constexpr Field kCbType = {
    kDistance, {Bit(8, 12), Bits(7, 6, 5), Bit(5, 2), Bits(4, 3, 10), Bits(2, 1, 3)}};
inline constexpr Field kCjType = {kDistance,
                                  {Bit(11, 12), Bit(10, 8), Bits(9, 8, 9), Bit(7, 6), Bit(6, 7),
                                   Bit(5, 2), Bit(4, 11), Bits(3, 1, 3)}};

// In the order of Op, and for each the compressed forms first.
inline constexpr auto kForms = std::to_array<Form>({
    {Op::kRet, "ret", 0x8082},
    {Op::kRet, "ret", 0x00008067},
    {Op::kLi, "li %, %", 0x4001, {kCRd, kSmall}},
    {Op::kLi, "li %, %", 0x00000013, {kRd, kIType}},
    {Op::kMv, "mv %, %", 0x8002, {kCRd, kCRs2.Without(kZero)}},
    {Op::kMv, "mv %, %", 0x00000013, {kRd, kRs1}},
    {Op::kSextW, "sext.w %, %", 0x2001, {kCRd, kCRd}},
    {Op::kSextW, "sext.w %, %", 0x0000001b, {kRd, kRs1}},
    {Op::kSnez, "snez %, %", 0x00003033, {kRd, kRs2}},
    {Op::kJ, "j %", 0xa001, {kCjType}},
    {Op::kJ, "j %", 0x0000006f, {kJType}},
    {Op::kJr, "jr %", 0x8002, {kCRd}},
    {Op::kJr, "jr %", 0x00000067, {kRs1}},
    {Op::kJalr, "jalr %", 0x9002, {kCRd}},
    {Op::kJalr, "jalr %", 0x000000e7, {kRs1}},

    {Op::kAddi, "addi %, %, %", 0x0000, {kLow, kOnlySp, kStackAddress}},
    {Op::kAddi, "addi %, %, %", 0x0001, {kCRd, kCRd, kSmall.Without(0)}},
    {Op::kAddi, "addi %, %, %", 0x6101, {kOnlySp, kOnlySp, kStackChange}},
    {Op::kAddi, "addi %, %, %", 0x00000013, {kRd, kRs1, kIType}},
    {Op::kAddiw, "addiw %, %, %", 0x2001, {kCRd, kCRd, kSmall}},
    {Op::kAddiw, "addiw %, %, %", 0x0000001b, {kRd, kRs1, kIType}},
    {Op::kAndi, "andi %, %, %", 0x8801, {kHigh, kHigh, kSmall}},
    {Op::kAndi, "andi %, %, %", 0x00007013, {kRd, kRs1, kIType}},
    {Op::kSlli, "slli %, %, %", 0x0002, {kCRd, kCRd, kSmallShift}},
    {Op::kSlli, "slli %, %, %", 0x00001013, {kRd, kRs1, kShift}},
    {Op::kSrli, "srli %, %, %", 0x8001, {kHigh, kHigh, kSmallShift}},
    {Op::kSrli, "srli %, %, %", 0x00005013, {kRd, kRs1, kShift}},
    {Op::kSrai, "srai %, %, %", 0x8401, {kHigh, kHigh, kSmallShift}},
    {Op::kSrai, "srai %, %, %", 0x40005013, {kRd, kRs1, kShift}},
    {Op::kLui, "lui %, %", 0x6001, {kCRd.Without(kSp), kSmallUpper}},
    {Op::kLui, "lui %, %", 0x00000037, {kRd, kUType}},
    {Op::kAuipc, "auipc %, %", 0x00000017, {kRd, kUType}},
    {Op::kAdd, "add %, %, %", 0x9002, {kCRd, kCRd, kCRs2.Without(kZero)}},
    {Op::kAdd, "add %, %, %", 0x00000033, {kRd, kRs1, kRs2}},
    {Op::kAnd, "and %, %, %", 0x00007033, {kRd, kRs1, kRs2}},
    {Op::kSubw, "subw %, %, %", 0x4000003b, {kRd, kRs1, kRs2}},

    {Op::kLb, "lb %, %(%)", 0x00000003, {kRd, kIType, kRs1}},
    {Op::kLbu, "lbu %, %(%)", 0x00004003, {kRd, kIType, kRs1}},
    {Op::kLh, "lh %, %(%)", 0x00001003, {kRd, kIType, kRs1}},
    {Op::kLhu, "lhu %, %(%)", 0x00005003, {kRd, kIType, kRs1}},
    {Op::kLw, "lw %, %(%)", 0x4000, {kLow, kWords, kHigh}},
    {Op::kLw, "lw %, %(%)", 0x4002, {kCRd, kLoadedWords, kOnlySp}},
    {Op::kLw, "lw %, %(%)", 0x00002003, {kRd, kIType, kRs1}},
    {Op::kLwu, "lwu %, %(%)", 0x00006003, {kRd, kIType, kRs1}},
    {Op::kLd, "ld %, %(%)", 0x6000, {kLow, kDoubles, kHigh}},
    {Op::kLd, "ld %, %(%)", 0x6002, {kCRd, kLoadedDoubles, kOnlySp}},
    {Op::kLd, "ld %, %(%)", 0x00003003, {kRd, kIType, kRs1}},
    {Op::kFlw, "flw %, %(%)", 0x00002007, {kFd, kIType, kRs1}},
    {Op::kFld, "fld %, %(%)", 0x2000, {kLowFloat, kDoubles, kHigh}},
    {Op::kFld, "fld %, %(%)", 0x2002, {kFd, kLoadedDoubles, kOnlySp}},
    {Op::kFld, "fld %, %(%)", 0x00003007, {kFd, kIType, kRs1}},
    {Op::kSb, "sb %, %(%)", 0x00000023, {kRs2, kSType, kRs1}},
    {Op::kSh, "sh %, %(%)", 0x00001023, {kRs2, kSType, kRs1}},
    {Op::kSw, "sw %, %(%)", 0xc000, {kLow, kWords, kHigh}},
    {Op::kSw, "sw %, %(%)", 0xc002, {kCRs2, kStoredWords, kOnlySp}},
    {Op::kSw, "sw %, %(%)", 0x00002023, {kRs2, kSType, kRs1}},
    {Op::kSd, "sd %, %(%)", 0xe000, {kLow, kDoubles, kHigh}},
    {Op::kSd, "sd %, %(%)", 0xe002, {kCRs2, kStoredDoubles, kOnlySp}},
    {Op::kSd, "sd %, %(%)", 0x00003023, {kRs2, kSType, kRs1}},
    {Op::kFsw, "fsw %, %(%)", 0x00002027, {kFs2, kSType, kRs1}},
    {Op::kFsd, "fsd %, %(%)", 0xa000, {kLowFloat, kDoubles, kHigh}},
    {Op::kFsd, "fsd %, %(%)", 0xa002, {kCFs2, kStoredDoubles, kOnlySp}},
    {Op::kFsd, "fsd %, %(%)", 0x00003027, {kFs2, kSType, kRs1}},

    {Op::kFsgnjD, "fsgnj.d %, %, %", 0x22000053, {kFd, kFs1, kFs2}},
    {Op::kFmvXW, "fmv.x.w %, %", 0xe0000053, {kRd, kFs1}},
    {Op::kFmvXD, "fmv.x.d %, %", 0xe2000053, {kRd, kFs1}},
    {Op::kFmvWX, "fmv.w.x %, %", 0xf0000053, {kFd, kRs1}},
    {Op::kFmvDX, "fmv.d.x %, %", 0xf2000053, {kFd, kRs1}},

    {Op::kBeq, "beq %, %, %", 0xc001, {kHigh, kOnlyZero, kCbType}},
    {Op::kBeq, "beq %, %, %", 0x00000063, {kRs1, kRs2, kBType}},
    {Op::kBne, "bne %, %, %", 0xe001, {kHigh, kOnlyZero, kCbType}},
    {Op::kBne, "bne %, %, %", 0x00001063, {kRs1, kRs2, kBType}},
    {Op::kBltu, "bltu %, %, %", 0x00006063, {kRs1, kRs2, kBType}},

    {Op::kLrW, "lr.w %, (%)", 0x1000202f, {kRd, kRs1}},
    {Op::kLrWAcquire, "lr.w.aq %, (%)", 0x1400202f, {kRd, kRs1}},
    {Op::kScW, "sc.w %, %, (%)", 0x1800202f, {kRd, kRs2, kRs1}},
    {Op::kScWRelease, "sc.w.rl %, %, (%)", 0x1a00202f, {kRd, kRs2, kRs1}},
    {Op::kFenceAcquire, "fence r, rw", 0x0230000f},
    {Op::kFenceRelease, "fence rw, w", 0x0310000f},
    {Op::kFenceFull, "fence rw, rw", 0x0330000f},
});

}  // namespace gangway::riscv::forms
