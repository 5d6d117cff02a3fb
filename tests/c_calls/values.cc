#include "values.h"

#include <algorithm>
#include <functional>

#include "system.h"

namespace gangway::test {
namespace {

using Form = CType::Form;
using enum CScalar;

constexpr bool kHasX87 = kHostTarget == Target::kX86 || kHostTarget == Target::kX86_64;

void ForEachLeaf(const CType& type, size_t offset,
                 const std::function<void(const CType&, size_t)>& visit) {
  if (type.form() == Form::kScalar) return visit(type, offset);
  const std::vector<size_t> offsets = type.OffsetsOn(tested_target);
  for (size_t i = 0; i < type.count(); ++i) {
    const bool is_array = type.form() == Form::kArray;
    const CType& member = type.members()[is_array ? 0 : i];
    ForEachLeaf(member, offset + (is_array ? i * SizeOf(member) : offsets[i]), visit);
  }
}

CType DrawAggregate(const std::vector<CScalar>& alphabet, int depth, Random& random) {
  std::vector<CType> members(1 + random.Below(random.OneIn(3) ? 5 : 2));
  for (CType& member : members) {
    member = depth < 2 && random.OneIn(5) ? DrawAggregate(alphabet, depth + 1, random)
                                          : CType(random.From(alphabet));
    if (!random.OneIn(5)) continue;
    member = Must(CType::Array(member, 1 + random.Below(random.OneIn(10) ? 24 : 4)));
  }
  if (random.OneIn(6)) return Must(CType::Union(members));
  return Must(random.OneIn(5) ? CType::Packed(members) : CType::Struct(members));
}

// gcc classifies only the first element of an array, where the psABI and clang look at them all.
bool HasMisalignedLaterElement(const CType& type) {
  if (type.form() == Form::kArray && type.count() > 1) {
    bool misaligned = false;
    ForEachLeaf(type.members()[0], 0, [&](const CType& leaf, size_t /*offset*/) {
      misaligned |= SizeOf(type.members()[0]) % SizeOf(leaf) != 0;
    });
    if (misaligned) return true;
  }
  return std::ranges::any_of(type.members(), HasMisalignedLaterElement);
}

// Where one member of a union has a float and then padding, clang passes only that float of the
// eightbyte, and loses what the other members have there.
bool HasUnionWithLoneFloat(const CType& type) {
  for (const CType& member : type.members()) {
    bool has_float = false;
    int used = 0;
    ForEachLeaf(member, 0, [&](const CType& leaf, size_t /*offset*/) {
      has_float = has_float || leaf == kF32;
      used += SizeOf(leaf);
    });
    const bool is_padded = used < SizeOf(member);
    if (type.form() == Form::kUnion && has_float && is_padded) return true;
  }
  return std::ranges::any_of(type.members(), HasUnionWithLoneFloat);
}

// Packing lowers the alignment of a homogeneous aggregate for the AAPCS and gcc, but not for clang.
bool IsPackedWideFloats(const CType& type) {
  bool all_wide = type.AlignmentOn(tested_target) < 2 * kWord && SizeOf(type) <= 8 * kWord;
  ForEachLeaf(type, 0, [&](const CType& leaf, size_t /*offset*/) {
    all_wide = all_wide && (leaf == kF64 || leaf == kLongDouble) && SizeOf(leaf) == 2 * kWord;
  });
  return all_wide;
}

bool CompilersDisagreeOn(const CType& type) {
  if (kHasLinkRegister && !kIsRiscv) return IsPackedWideFloats(type);
  return kHostTarget == Target::kX86_64 && SizeOf(type) <= 16 &&
         (HasMisalignedLaterElement(type) || HasUnionWithLoneFloat(type));
}

CType DrawType(const std::vector<CScalar>& alphabet, Random& random) {
  if (random.OneIn(2)) return random.From(alphabet);
  for (;;) {
    CType type = DrawAggregate(alphabet, 0, random);
    if (SizeOf(type) <= 400 && !CompilersDisagreeOn(type)) return type;
  }
}

bool HasBool(const CType& type) {
  return type == kBool || std::ranges::any_of(type.members(), HasBool);
}

Bytes DrawValue(const CType& type, Random& random) {
  // Without one bit of each byte, nothing is a signalling NaN, which the x87 unit would make quiet.
  constexpr uint64_t kMask = kHostTarget == Target::kX86 ? 0xbfbfbfbfbfbfbfbf : ~uint64_t{0};
  const int size = SizeOf(type);
  Bytes value(size);
  for (int at = 0; at < size; at += 8)
    Poke(AddressOf(&value[at]), random.Bits() & kMask, std::min(size - at, 8));
  if (!HasBool(type)) return value;
  ForEachLeaf(type, 0, [&](const CType& leaf, size_t offset) {
    if (leaf == kBool) value[offset] &= 1;
  });
  return value;
}

}  // namespace

// A narrow alphabet makes homogeneous aggregates, and exhausts one class of registers.
CSignature DrawSignature(Random& random) {
  static const std::vector<CScalar> kAll = {kBool,  kI8,   kU8,    kI16,        kU16, kI32,
                                            kU32,   kI64,  kU64,   kF32,        kF64, kIsize,
                                            kUsize, kLong, kUlong, kLongDouble, kPtr};
  static const std::vector<std::vector<CScalar>> kAlphabets = {
      kAll,         kAll,        kAll,         {kF32},       {kF64},
      {kF32, kF64}, {kU8, kI16}, {kF32, kI32}, {kI64, kF64}, {kLongDouble, kLongDouble, kI64}};
  const bool mixes = random.OneIn(2);
  const std::vector<CScalar> usual = random.From(kAlphabets);
  auto draw = [&] { return DrawType(mixes ? random.From(kAlphabets) : usual, random); };
  CSignature signature{random.OneIn(8) ? CType() : draw()};
  signature.arguments.resize(random.Below(random.OneIn(3) ? 16 : 6));
  std::ranges::generate(signature.arguments, draw);
  if (signature.arguments.empty() || !random.OneIn(5)) return signature;
  // C can start its variadic arguments only after a parameter that it would not promote.
  signature.fixed_count = 1 + random.Below(signature.arguments.size());
  for (size_t i = *signature.fixed_count - 1; i < signature.arguments.size(); ++i) {
    CType& type = signature.arguments[i];
    if (type == kF32) type = kF64;
    if (i < *signature.fixed_count && IsSmallInteger(type)) type = kI32;
  }
  return signature;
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
    ForEachLeaf(type, 0, [&](const CType& leaf, size_t offset) {
      const int size = leaf == kLongDouble && kHasX87 ? 10 : SizeOf(leaf);
      if (std::memcmp(bytes + offset, &expected[offset], size) == 0) return;
      fail(" is wrong in its " + ToString(leaf) + " at " + std::to_string(offset));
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
