// All that is known of each scalar type, a row each.
#pragma once

#include <algorithm>
#include <array>

#include <gangway/c_function.h>

namespace gangway {

struct ScalarRow {
  enum Class : uint8_t { kBoolean, kSigned, kUnsigned, kFloat, kAddress };
  // A number of bytes, or what the target's data model is asked.
  enum Size : uint8_t { k1 = 1, k2 = 2, k4 = 4, k8 = 8, k16 = 16, kWord, kLong, kLongDouble };

  constexpr bool is_integer() const { return of_class <= kUnsigned; }

  CScalar scalar;
  std::string_view name;  // In a list.
  const char* c_name;     // In a header, or null if C has no one name for it.
  char letter;            // In a method's descriptor, or 0 if Java has no such type.
  Class of_class;
  Size size;
};

inline constexpr auto kScalarRows = std::to_array<ScalarRow>({
    {CScalar::kBool, "bool", nullptr, 'Z', ScalarRow::kBoolean, ScalarRow::k1},
    {CScalar::kI8, "i8", "int8_t", 'B', ScalarRow::kSigned, ScalarRow::k1},
    {CScalar::kU8, "u8", "uint8_t", 0, ScalarRow::kUnsigned, ScalarRow::k1},
    {CScalar::kI16, "i16", "int16_t", 'S', ScalarRow::kSigned, ScalarRow::k2},
    {CScalar::kU16, "u16", "uint16_t", 'C', ScalarRow::kUnsigned, ScalarRow::k2},
    {CScalar::kI32, "i32", "int32_t", 'I', ScalarRow::kSigned, ScalarRow::k4},
    {CScalar::kU32, "u32", "uint32_t", 0, ScalarRow::kUnsigned, ScalarRow::k4},
    {CScalar::kI64, "i64", "int64_t", 'J', ScalarRow::kSigned, ScalarRow::k8},
    {CScalar::kU64, "u64", "uint64_t", 0, ScalarRow::kUnsigned, ScalarRow::k8},
    {CScalar::kF32, "f32", "float", 'F', ScalarRow::kFloat, ScalarRow::k4},
    {CScalar::kF64, "f64", "double", 'D', ScalarRow::kFloat, ScalarRow::k8},
    {CScalar::kIsize, "isize", "intptr_t", 0, ScalarRow::kSigned, ScalarRow::kWord},
    {CScalar::kUsize, "usize", "uintptr_t", 0, ScalarRow::kUnsigned, ScalarRow::kWord},
    {CScalar::kLong, "long", "long", 0, ScalarRow::kSigned, ScalarRow::kLong},
    {CScalar::kUlong, "ulong", "unsigned long", 0, ScalarRow::kUnsigned, ScalarRow::kLong},
    {CScalar::kLongDouble, "longdouble", "long double", 0, ScalarRow::kFloat,
     ScalarRow::kLongDouble},
    {CScalar::kPtr, "ptr", "void*", 0, ScalarRow::kAddress, ScalarRow::kWord},
    {CScalar::kI128, "i128", nullptr, 0, ScalarRow::kSigned, ScalarRow::k16},
    {CScalar::kU128, "u128", nullptr, 0, ScalarRow::kUnsigned, ScalarRow::k16},
    {CScalar::kF16, "f16", nullptr, 0, ScalarRow::kFloat, ScalarRow::k2},
    {CScalar::kF128, "f128", nullptr, 0, ScalarRow::kFloat, ScalarRow::k16},
    {CScalar::kReference, "reference", "void*", 'L', ScalarRow::kAddress, ScalarRow::kWord},
});
static_assert(kScalarRows.back().scalar == CScalar::kReference &&
              std::ranges::all_of(kScalarRows, [](const ScalarRow& row) {
                return &row == &kScalarRows[static_cast<size_t>(row.scalar)];
              }));

// Those that a C signature can have.
inline constexpr auto kCScalarRows = std::span(kScalarRows).first<kScalarRows.size() - 1>();

constexpr const ScalarRow& RowOf(CScalar scalar) {
  return kScalarRows[static_cast<size_t>(scalar)];
}

inline bool IsOfClass(const CType& type, ScalarRow::Class wanted) {
  return type.form() == CType::Form::kScalar && RowOf(type.scalar()).of_class == wanted;
}
inline bool IsFloat(const CType& type) { return IsOfClass(type, ScalarRow::kFloat); }
inline bool IsSigned(const CType& type) { return IsOfClass(type, ScalarRow::kSigned); }

}  // namespace gangway
