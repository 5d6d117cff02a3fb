// Prints RISC-V instructions as `LENGTH BYTES TEXT`, for riscv_test.py to give to binutils.
#include <cstdio>
#include <cstdlib>

#include <gangway/branch.h>

#include "riscv64/instructions.h"

namespace gangway::riscv {
namespace {

constexpr int64_t kAddress = int64_t{1} << 40;  // Of every instruction. The script knows it too.

void Print(const char* length, const std::vector<uint8_t>& code, const std::string& text) {
  std::printf("%s ", length);
  for (const uint8_t byte : code) std::printf("%02x", byte);
  std::printf(" %s\n", text.c_str());
}

// Every register, each bit alone, and the values around each end of every range.
std::vector<int64_t> Operands() {
  std::vector<int64_t> values(32);
  for (int i = 0; i < 32; ++i) values[i] = i;
  for (int bit = 0; bit <= 32; ++bit) {
    for (const int64_t near : {-4, -2, -1, 0, 2, 4}) {
      values.insert(values.end(), {(int64_t{1} << bit) + near, -(int64_t{1} << bit) + near});
    }
  }
  return values;
}

// As it was asked for, and as a listing would show it.
bool PrintIfEncodable(const Instruction& instruction) {
  std::vector<uint8_t> code;
  if (!Append(instruction, code, Length::kFourBytes)) return false;
  Print("whole", code, ToString(instruction, kAddress));
  Print("whole", code, ToString(Decode(code).value(), kAddress));
  return true;
}

void PrintWholeForms() {
  for (int number = 0; number < kOpCount; ++number) {
    const auto op = static_cast<Op>(number);
    bool is_covered = false;
    for (const Instruction& usual :
         {Instruction{op}, {op, {6}}, {op, {6, 22}}, {op, {6, 22, 12}}}) {
      if (!PrintIfEncodable(usual)) continue;
      is_covered = true;
      for (size_t i = 0; i < usual.operands.size(); ++i) {
        Instruction varied = usual;
        for (const int64_t value : Operands()) {
          varied.operands[i] = value;
          PrintIfEncodable(varied);
        }
      }
    }
    if (!is_covered) std::abort();
  }
}

// They are few enough to try them all.
void PrintCompressedForms() {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const std::array bytes = {static_cast<uint8_t>(bits), static_cast<uint8_t>(bits >> 8)};
    const std::optional<Instruction> instruction = Decode(bytes);
    if (!instruction) continue;
    std::vector<uint8_t> code;
    Append(*instruction, code);
    Print("short", code, ToString(*instruction, kAddress));
  }
}

// Each is aimed from where it was last, so no patch may leave anything behind.
void PrintPatchedBranches() {
  using enum BranchForm;
  struct Case {
    BranchForm form;
    std::vector<uint8_t> code;
    const char* text;
  };
  for (Case each : {Case{kRiscvJump16, {0x01, 0xa0}, "j"},
                    {kRiscvJump32, {0x6f, 0, 0, 0}, "j"},
                    {kRiscvCondition32, {0x63, 0x10, 0x05, 0}, "bne a0, zero,"},
                    {kRiscvCondition64, {0x63, 0x10, 0x05, 0, 0x13, 0, 0, 0}, "bne a0, zero,"},
                    {kRiscvCall, {0x97, 0, 0, 0, 0xe7, 0x80, 0, 0}, "call"}}) {
    for (const int64_t distance : Operands()) {
      if (!PatchBranch(each.form, each.code.data(), distance)) continue;
      const bool has_nop = each.form == kRiscvCondition64 && each.code[4] == 0x13;
      Print(each.code.size() == 2 ? "short" : "whole", each.code,
            each.text + (" . + " + std::to_string(distance)) + (has_nop ? "; nop" : ""));
    }
  }
}

}  // namespace
}  // namespace gangway::riscv

int main() {
  gangway::riscv::PrintWholeForms();
  gangway::riscv::PrintCompressedForms();
  gangway::riscv::PrintPatchedBranches();
}
