#include "values.h"

#include <algorithm>
#include <functional>

#include "other_systems.h"
#include "system.h"

namespace gangway::test {
namespace {

using Form = CType::Form;
using enum CScalar;

constexpr bool kHasX87 = kHostTarget == Target::kX86 || kHostTarget == Target::kX86_64;

void ForEachLeaf(const CType& type, const std::function<void(const CType&, size_t)>& visit) {
  ForEachPart(type, [&](const CType& part, size_t bit_offset) {
    if (part.form() == Form::kScalar && !part.is_unnamed()) visit(part, bit_offset);
  });
}

bool HasBool(const CType& type) {
  return (type.form() == Form::kScalar && type.scalar() == kBool) ||
         std::ranges::any_of(type.members(), HasBool);
}

Bytes DrawValue(const CType& type, Random& random) {
  // Without one bit of each byte, nothing is a signalling NaN, which the x87 unit would make quiet.
  // So would a compiler that moves a half as a float.
  const bool has_half = ToString(type).find("f16") != std::string::npos;
  const uint64_t mask = kHostTarget == Target::kX86 || has_half ? 0xbfbfbfbfbfbfbfbf : ~uint64_t{0};
  const int size = SizeOf(type);
  Bytes value(size);
  for (int at = 0; at < size; at += 8)
    Poke(AddressOf(&value[at]), random.Bits() & mask, std::min(size - at, 8));
  if (!HasBool(type)) return value;
  ForEachLeaf(type, [&](const CType& leaf, size_t bit_offset) {
    if (leaf.scalar() == kBool && !leaf.is_bit_field()) value[bit_offset / 8] &= 1;
  });
  return value;
}

}  // namespace

void ForEachPart(const CType& type, const std::function<void(const CType&, size_t)>& visit,
                 size_t bit_offset) {
  visit(type, bit_offset);
  const std::vector<size_t> offsets = type.BitOffsetsOn(tested_target);
  for (size_t i = 0; i < type.count(); ++i) {
    const CType& member = type.members()[type.has_elements() ? 0 : i];
    ForEachPart(member, visit,
                bit_offset + (type.has_elements() ? 8 * i * SizeOf(member) : offsets[i]));
  }
}

CValues CValues::Draw(const CSignature& signature, Random& random) {
  CValues values{.result = DrawValue(signature.result, random)};
  for (const CType& type : signature.arguments) values.arguments.push_back(DrawValue(type, random));
  return values;
}

uint64_t Extended(const CType& type, const Bytes& value) {
  const int unused = 64 - 8 * SizeOf(type);
  const uint64_t top = Peek(AddressOf(value.data()), SizeOf(type)) << unused;
  const bool is_signed =
      type == kI8 || type == kI16 || type == kI32 || type == kIsize || type == kLong;
  return is_signed ? static_cast<int64_t>(top) >> unused : top >> unused;
}

uint64_t WithNoise(const CType& type, const Bytes& value) {
  const uint64_t bits = Peek(AddressOf(value.data()), SizeOf(type));
  return SizeOf(type) == 8 ? bits : bits | 0xa5a5a5a5a5a5a5a5 << 8 * SizeOf(type);
}

void CheckValue(const CType& type, uintptr_t actual, const Bytes& expected, size_t argument,
                int least_size) {
  auto fail = [&](const std::string& how) {
    throw std::runtime_error(
        (argument == kTheResult ? "the result" : "argument " + std::to_string(argument)) + how);
  };
  const auto* bytes = reinterpret_cast<const uint8_t*>(actual);
  if (!std::equal(expected.begin(), expected.end(), bytes)) {
    ForEachLeaf(type, [&](const CType& leaf, size_t first) {
      const size_t whole = leaf.scalar() == kLongDouble && kHasX87 && !IsAndroid(tested_target)
                               ? 80
                               : 8 * SizeOf(leaf);
      for (size_t bit = first; bit < first + (leaf.is_bit_field() ? leaf.bit_width() : whole);
           ++bit) {
        if (((bytes[bit / 8] ^ expected[bit / 8]) >> (bit % 8) & 1) == 0) continue;
        fail(" is wrong in its " + ToString(leaf) + " at " + std::to_string(first / 8));
      }
    });
  }
  if (type.is_void() || GoesByAddress(type) || IsFloat(type) || SizeOf(type) >= least_size) return;
  const uint64_t wide = Extended(type, expected);
  if (std::memcmp(bytes, &wide, least_size) != 0) fail(" is not extended by its type");
}

uintptr_t AtEndOfPage(size_t slot, size_t size) {
  constexpr size_t kRoom = 64 << 10;  // A multiple of every page size.
  static std::array<uintptr_t, 256> ends{};
  if (ends.at(slot) == 0) {
    const std::span<uint8_t> guard = MapPages(2 * kRoom).last(kRoom);
    ProtectPages(guard, Access::kNone);
    ends[slot] = AddressOf(guard.data());
  }
  return ends[slot] - size;
}

uintptr_t PutAtEndOfPage(size_t slot, const Bytes& value) {
  const uintptr_t address = AtEndOfPage(slot, value.size());
  std::ranges::copy(value, reinterpret_cast<uint8_t*>(address));
  return address;
}

}  // namespace gangway::test
