// Random values of C types, and comparisons of those member by member.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <gangway/c_function.h>

#include "machine.h"

namespace gangway::test {

using Bytes = std::vector<uint8_t>;

// Two targets that one program runs may differ in their long double.
inline Target tested_target = kHostTarget;

inline int SizeOf(const CType& type) { return static_cast<int>(type.SizeOn(tested_target)); }
inline bool IsFloat(const CType& type) { return type == CScalar::kF32 || type == CScalar::kF64; }
inline bool IsNarrowInteger(const CType& type) {
  return !type.is_void() && !GoesByAddress(type) && type != CScalar::kF32 && SizeOf(type) <= 4;
}
inline bool IsSmallInteger(const CType& type) { return IsNarrowInteger(type) && SizeOf(type) < 4; }

// Visits the type and all that it is made of, each with its offset in bits.
void ForEachPart(const CType& type, const std::function<void(const CType&, size_t)>& visit,
                 size_t bit_offset = 0);

struct CCall {
  CSignature signature;
  CConvention convention = CConvention::kDefault;

  friend bool operator==(const CCall&, const CCall&) = default;
};

// One that the tested target can make, and that at least one compiler can judge.
CCall DrawCall(Random& random);

// The compilers that make a call as its psABI says. disputes.cc lists where they do not.
struct Judges {
  bool Has(const std::string& compiler) const {
    return compiler.starts_with("clang") ? clang : gcc;
  }

  bool gcc = true;  // Or clang as mingw's compiler.
  bool clang = true;
};
Judges JudgesOf(const CCall& call);

// The argument that Windows on arm64 has partly in x7 and partly on the stack.
std::optional<size_t> SplitArgument(const CSignature& signature);

struct CValues {
  static CValues Draw(const CSignature& signature, Random& random);

  std::vector<Bytes> arguments;
  Bytes result;
};

// A scalar's bits, extended to 64 by its type.
uint64_t Extended(const CType& type, const Bytes& value);
// The same, with noise beyond the type's own bytes.
uint64_t WithNoise(const CType& type, const Bytes& value);

// Of an argument by its index, or of the result. Padding may differ.
// A small integer must be extended to `least_size` bytes.
inline constexpr size_t kTheResult = kMaxCParameters;
void CheckValue(const CType& type, uintptr_t actual, const Bytes& expected, size_t argument,
                int least_size = 0);

// Room for a value, directly before a page that cannot be touched. `slot` is from 0 to 255.
uintptr_t AtEndOfPage(size_t slot, size_t size);
uintptr_t PutAtEndOfPage(size_t slot, const Bytes& value);

}  // namespace gangway::test
