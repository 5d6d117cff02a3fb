// Random C signatures, values of their types, and comparisons of those member by member.
#pragma once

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
  return !type.is_void() && !type.is_aggregate() && type != CScalar::kF32 && SizeOf(type) <= 4;
}
inline bool IsSmallInteger(const CType& type) {
  return type.form() == CType::Form::kScalar && SizeOf(type) < 4;
}

CSignature DrawSignature(Random& random);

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
