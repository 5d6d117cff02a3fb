// The part of RV64GC that Gangway emits. One table encodes it, decodes it and spells it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gangway::riscv {

// The aliases come first, so that a listing prefers them.
// clang-format off
enum class Op : uint8_t {
  kRet, kLi, kMv, kSextW, kSnez, kJ, kJr, kJalr,
  kAddi, kAddiw, kAndi, kSlli, kSrli, kSrai, kLui, kAuipc, kAdd, kAnd, kSubw,
  kLb, kLbu, kLh, kLhu, kLw, kLwu, kLd, kFlw, kFld, kSb, kSh, kSw, kSd, kFsw, kFsd,
  kFsgnjD, kFmvXW, kFmvXD, kFmvWX, kFmvDX, kBeq, kBne, kBltu,
  kLrW, kLrWAcquire, kScW, kScWRelease, kFenceAcquire, kFenceRelease, kFenceFull,
};
// clang-format on
inline constexpr int kOpCount = static_cast<int>(Op::kFenceFull) + 1;

// Core registers by their numbers.
inline constexpr int kZero = 0, kRa = 1, kSp = 2, kTp = 4, kT0 = 5;
// No profile or call site may use t6, so any sequence can.
inline constexpr int kTemporary = 31;

// The operands are in the order of the assembly language, as in `ld a0, 8(sp)`, and the rest are 0.
// A branch has its distance.
struct Instruction {
  Op op;
  std::array<int64_t, 3> operands{};
};

enum class Length : uint8_t { kShortest, kFourBytes };

// False, with nothing added, if an operand is out of range.
bool Append(const Instruction& instruction, std::vector<uint8_t>& code,
            Length length = Length::kShortest);

constexpr size_t SizeOfInstruction(uint8_t first_byte) { return (first_byte & 3) == 3 ? 4 : 2; }

// The instruction that `code` starts with, if it is one of these.
std::optional<Instruction> Decode(std::span<const uint8_t> code);

// A compressed instruction is spelled as the one that it stands for.
std::string ToString(const Instruction& instruction, int64_t address);

// `lui` or `auipc` takes the first, and the instruction after it adds the second.
constexpr int64_t UpperPart(int64_t value) { return (value >> 12) + (value >> 11 & 1); }
constexpr int64_t LowerPart(int64_t value) { return ((value & 0xfff) ^ 0x800) - 0x800; }

}  // namespace gangway::riscv
