// The types and signatures of plain C functions. docs/c-functions.md is the manual.
//
//   CType point = *CType::Struct({CScalar::kF64, CScalar::kF64});
//   CShape add = *CShape::Of({point, {point, point}}, {.kind = Kind::kFast});
//   CShape same = *CShape::Parse("({f64, f64}, {f64, f64}) -> {f64, f64}", {.kind = Kind::kFast});
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/method.h>
#include <gangway/result.h>
#include <gangway/target.h>

namespace gangway {

// The last few have the target's sizes.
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
  std::vector<CType> parameters;
  // For one call of a variadic function, how many of the parameters come before the `...`.
  std::optional<size_t> fixed_count;

  friend bool operator==(const CSignature&, const CSignature&) = default;
};

std::string ToString(const CSignature& signature);

// Whether a stub takes and gives this type by its address, in every entry but `c`.
inline bool GoesByAddress(const CType& type) {
  return type.is_aggregate() || (!type.is_void() && type.scalar() == CScalar::kLongDouble);
}

// A C function or an upcall is a Method with no class, and a CSignature's text as its descriptor.
bool IsCFunction(const Method& method);

// All that the stub of a C function, or of an upcall, depends on. Immutable and cheap to copy.
class CShape {
 public:
  // `is_static` means nothing here, and is dropped. An upcall is normal or critical.
  static Result<CShape> Of(CSignature signature, Modifiers modifiers = {});
  static Result<CShape> Parse(std::string_view signature, Modifiers modifiers = {});

  const CSignature& signature() const { return data_->signature; }
  const Modifiers& modifiers() const { return data_->modifiers; }
  size_t hash() const { return data_->hash; }

  friend bool operator==(const CShape& a, const CShape& b) {
    return a.data_ == b.data_ || (a.hash() == b.hash() && a.modifiers() == b.modifiers() &&
                                  a.signature() == b.signature());
  }

 private:
  struct Data {
    CSignature signature;
    Modifiers modifiers;
    size_t hash;
  };

  explicit CShape(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  std::shared_ptr<const Data> data_;
};

// A C identifier that no other shape has, such as `c_fast_i32_ptr_usize`: the result comes first.
std::string Name(const CShape& shape);

}  // namespace gangway
