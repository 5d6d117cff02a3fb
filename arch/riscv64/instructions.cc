#include "instructions.h"

#include <algorithm>
#include <charconv>
#include <string_view>

#include <gangway/register.h>

#include "forms.h"

namespace gangway::riscv {
namespace {

using forms::Field;
using forms::Form;
using forms::kForms;
using Kind = Field::Kind;

static_assert(std::ranges::is_sorted(kForms, {}, &Form::op));

uint32_t Scatter(const Field& field, int64_t value) {
  const uint64_t stored = static_cast<uint64_t>(value) - field.base;
  uint32_t bits = 0;
  for (const auto& [low, count, at] : field.slices) {
    if (count == 0) break;
    bits |= (static_cast<uint32_t>(stored >> low) & ((1U << count) - 1)) << at;
  }
  return bits;
}

int64_t Gather(const Field& field, uint32_t bits) {
  int64_t value = 0;
  for (const auto& [low, count, at] : field.slices) {
    if (count == 0) break;
    value |= int64_t{bits >> at & ((1U << count) - 1)} << low;
  }
  if (field.kind < Kind::kSigned) return value + field.base;
  const int64_t sign = int64_t{1} << (field.slices[0].low + field.slices[0].count - 1);
  return (value ^ sign) - sign;
}

std::optional<uint32_t> Encode(const Form& form, const Instruction& instruction) {
  const auto& operands = instruction.operands;
  uint32_t bits = form.bits;
  for (size_t i = 0; i < operands.size(); ++i) bits |= Scatter(form.fields[i], operands[i]);
  for (size_t i = 0; i < operands.size(); ++i) {
    const int64_t value = operands[i];
    const bool is_excluded = value >= 0 && value < 8 && (form.fields[i].excluded >> value & 1) != 0;
    if (is_excluded || Gather(form.fields[i], bits) != value) return std::nullopt;
  }
  return bits;
}

std::span<const Form> FormsOf(Op op) { return std::ranges::equal_range(kForms, op, {}, &Form::op); }

std::string Hexadecimal(uint64_t value) {
  std::array<char, 16> digits{};
  return "0x" +
         std::string(digits.data(),
                     std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr);
}

std::string Spell(const Field& field, int64_t value, int64_t address) {
  switch (field.kind) {
    case Kind::kCore: return Name(Target::kRiscv64, Register::Core(static_cast<int>(value)));
    case Kind::kFloat: return Name(Target::kRiscv64, Register::Float(static_cast<int>(value)));
    case Kind::kUpper: return Hexadecimal(value & 0xfffff);
    case Kind::kDistance: return Hexadecimal(address + value);
    default: return std::to_string(value);
  }
}

}  // namespace

bool Append(const Instruction& instruction, std::vector<uint8_t>& code, Length length) {
  for (const Form& form : FormsOf(instruction.op)) {
    const size_t size = SizeOfInstruction(form.bits & 0xff);
    if (size == 2 && length == Length::kFourBytes) continue;
    if (const std::optional<uint32_t> bits = Encode(form, instruction)) {
      for (size_t i = 0; i < size; ++i) code.push_back(*bits >> 8 * i & 0xff);
      return true;
    }
  }
  return false;
}

// Bits are of a form if the operands that it finds there would give them again.
std::optional<Instruction> Decode(std::span<const uint8_t> code) {
  if (code.empty() || code.size() < SizeOfInstruction(code[0])) return std::nullopt;
  uint32_t bits = 0;
  for (size_t i = 0; i < SizeOfInstruction(code[0]); ++i) bits |= uint32_t{code[i]} << 8 * i;
  for (const Form& form : kForms) {
    if ((bits & form.bits) != form.bits) continue;
    Instruction found{form.op};
    for (size_t i = 0; i < form.fields.size(); ++i)
      found.operands[i] = Gather(form.fields[i], bits);
    if (Encode(form, found) == bits) return found;
  }
  return std::nullopt;
}

std::string ToString(const Instruction& instruction, int64_t address) {
  const Form& form = FormsOf(instruction.op).back();
  std::string text;
  size_t next = 0;
  for (const char c : std::string_view(form.text)) {
    if (c != '%') {
      text += c;
      continue;
    }
    text += Spell(form.fields[next], instruction.operands[next], address);
    ++next;
  }
  return text;
}

}  // namespace gangway::riscv
