// The types that calls pass. docs/c-functions.md is the manual.
//
//   CType point = *CType::Struct({CScalar::kF64, CScalar::kF64});
//   CSignature add = {point, {point, point}};
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/result.h>
#include <gangway/target.h>

namespace gangway {

// Those from kIsize on have the target's sizes.
enum class CScalar : uint8_t {
  kBool,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kF32,
  kF64,
  kIsize,
  kUsize,
  kLong,
  kUlong,
  kLongDouble,
  kPtr,
  kReference,  // An object, which may move. Only methods pass one.
};

// As a list spells it: `bool`, `i8`, ... `longdouble`, `ptr`.
std::string_view Name(CScalar scalar);

// Bytes in one type, and in all that one call passes and returns, on the target where it is most.
inline constexpr size_t kMaxCBytes = size_t{256} << 10;
// Members of one type or one call, at every depth. An array's element counts once.
inline constexpr size_t kMaxCMembers = 16384;
inline constexpr size_t kMaxCNesting = 64;
inline constexpr size_t kMaxCParameters = 1024;  // As many as ctypes allows.

// Immutable, cheap to copy and thread-safe.
class CType {
 public:
  enum class Form : uint8_t { kVoid, kScalar, kStruct, kPacked, kUnion, kArray };

  CType() = default;  // void
  CType(CScalar scalar) : form_(Form::kScalar), scalar_(scalar) {}

  // These refuse void, nothing at all, and a type past the limits above.
  static Result<CType> Struct(std::vector<CType> members);
  static Result<CType> Packed(std::vector<CType> members);  // No padding, and an alignment of 1.
  static Result<CType> Union(std::vector<CType> members);
  static Result<CType> Array(CType element, size_t count);  // It can only be a member.

  // Text such as `{u8, union {i64, f32[2]}}`.
  static Result<CType> Parse(std::string_view text);

  Form form() const { return form_; }
  bool is_void() const { return form_ == Form::kVoid; }
  bool is_aggregate() const { return form_ > Form::kScalar; }
  bool is_reference() const { return scalar_ == CScalar::kReference; }
  CScalar scalar() const { return scalar_; }  // Only of a scalar.
  std::span<const CType> members() const;     // Of an array, its element.
  size_t count() const;                       // Of an array's elements, or else of members.

  size_t SizeOn(Target target) const;
  size_t AlignmentOn(Target target) const;  // As a member.
  // One for each of members().
  std::vector<size_t> OffsetsOn(Target target) const;

  friend bool operator==(const CType& a, const CType& b);

 private:
  friend struct CTypeNode;

  std::shared_ptr<const struct CTypeNode> node_;
  Form form_ = Form::kVoid;
  CScalar scalar_ = CScalar::kBool;
};

std::string ToString(const CType& type);

struct CSignature {
  // Text such as `(ptr, ..., i32) -> i32`. An error gives the column, and the first is `column`.
  static Result<CSignature> Parse(std::string_view text, size_t column = 1);

  CType result;
  std::vector<CType> arguments;
  // For one call of a variadic function, how many of the arguments come before the `...`.
  std::optional<size_t> fixed_count;

  friend bool operator==(const CSignature&, const CSignature&) = default;
};

std::string ToString(const CSignature& signature);

// Whether a stub takes and gives this type by its address, in every entry but `c`.
inline bool GoesByAddress(const CType& type) {
  return type.is_aggregate() || type.scalar() == CScalar::kLongDouble;
}

}  // namespace gangway
