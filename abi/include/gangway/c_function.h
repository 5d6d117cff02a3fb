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

// Those from kIsize to kPtr have the target's sizes, and not every target has those after them.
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
  kI128,
  kU128,
  kF16,
  kF128,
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
inline constexpr size_t kMaxCAlignment = 128;

// What changes the layout of a structure or a union. Numbers are powers of two, or 0 for none.
struct CAttributes {
  bool is_packed = false;  // Its members have an alignment of 1, unless they are given one.
  size_t pack = 0;         // As `#pragma pack`: no member has a greater alignment.
  size_t alignment = 0;    // The least that the whole has.

  friend bool operator==(const CAttributes&, const CAttributes&) = default;
};

// Immutable, cheap to copy and thread-safe.
class CType {
 public:
  enum class Form : uint8_t { kVoid, kScalar, kStruct, kUnion, kArray, kComplex, kVector };

  CType() = default;  // void
  CType(CScalar scalar) : form_(Form::kScalar), scalar_(scalar) {}

  // These refuse void, and a type past the limits above.
  static Result<CType> Struct(std::vector<CType> members, CAttributes attributes = {});
  static Result<CType> Union(std::vector<CType> members, CAttributes attributes = {});
  static Result<CType> Complex(CScalar part);
  static Result<CType> Vector(CScalar element, size_t count);  // Of 8 or 16 bytes.

  // These can only be members. A bit-field of no width has no name.
  static Result<CType> Array(CType element, size_t count);
  static Result<CType> BitField(CScalar integer, size_t width, bool is_named = true);
  static Result<CType> Aligned(CType type, size_t alignment);  // More or less than its own.

  // Text such as `{u8, union {i64, f32[2]}}`.
  static Result<CType> Parse(std::string_view text);

  Form form() const { return form_; }
  bool is_void() const { return form_ == Form::kVoid; }
  bool is_aggregate() const { return form_ > Form::kScalar; }
  bool has_elements() const { return form_ >= Form::kArray; }
  bool is_reference() const { return scalar_ == CScalar::kReference; }
  CScalar scalar() const { return scalar_; }  // Only of a scalar.
  std::span<const CType> members() const;     // If it has elements, just one.
  size_t count() const;                       // Of its elements, or else of its members.
  CAttributes attributes() const;

  // Of a member.
  bool is_bit_field() const { return member_.is_bit_field; }
  bool is_unnamed() const { return member_.is_unnamed; }
  size_t bit_width() const { return member_.bit_width; }
  size_t given_alignment() const { return member_.alignment; }  // Or 0.

  // Fails if the target's ABI lacks a type in this one. The layout below then means nothing.
  Status CheckOn(Target target) const;
  size_t SizeOn(Target target) const;
  size_t AlignmentOn(Target target) const;  // As a member that is given none.
  // One for each of members(). A bit-field starts in that byte, or at that bit from the lowest.
  std::vector<size_t> OffsetsOn(Target target) const;
  std::vector<size_t> BitOffsetsOn(Target target) const;

  friend bool operator==(const CType& a, const CType& b);

 private:
  friend struct CTypeNode;
  struct AsMember {
    bool is_bit_field = false;
    bool is_unnamed = false;
    uint8_t bit_width = 0;
    uint8_t alignment = 0;

    friend bool operator==(const AsMember&, const AsMember&) = default;
  };

  std::shared_ptr<const struct CTypeNode> node_;
  Form form_ = Form::kVoid;
  CScalar scalar_ = CScalar::kBool;
  AsMember member_;
};

std::string ToString(const CType& type);

struct CSignature {
  // Text such as `(ptr, ..., i32) -> i32`. An error gives the column, and the first is `column`.
  static Result<CSignature> Parse(std::string_view text, size_t column = 1);

  CType result;
  std::vector<CType> arguments;
  // For one call of a variadic function, how many of the arguments come before the `...`.
  std::optional<size_t> fixed_count;
  // If the function takes the stub's own thread, how many of the arguments come before that.
  std::optional<size_t> thread_position;

  friend bool operator==(const CSignature&, const CSignature&) = default;
};

std::string ToString(const CSignature& signature);

// Whether a stub takes and gives this type by its address, in every entry but `c`.
inline bool GoesByAddress(const CType& type) {
  constexpr auto kBit = [](CScalar scalar) { return 1U << static_cast<int>(scalar); };
  constexpr unsigned kBlocks = kBit(CScalar::kLongDouble) | kBit(CScalar::kI128) |
                               kBit(CScalar::kU128) | kBit(CScalar::kF16) | kBit(CScalar::kF128);
  return type.is_aggregate() || (kBit(type.scalar()) & kBlocks) != 0;
}

}  // namespace gangway
