// Scalars, vectors and what a call passes. clang_records.cc has structures and unions.
#include "clang_types.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "c_type_node.h"
#include "scalars.h"

namespace gangway {
namespace {

// So that a list reads the same for every target, whichever basic type stands behind these.
constexpr std::array<std::pair<std::string_view, CScalar>, 7> kPortableTypedefs = {{
    {"size_t", CScalar::kUsize},
    {"uintptr_t", CScalar::kUsize},
    {"ssize_t", CScalar::kIsize},
    {"intptr_t", CScalar::kIsize},
    {"ptrdiff_t", CScalar::kIsize},
    {"int64_t", CScalar::kI64},
    {"uint64_t", CScalar::kU64},
}};

std::optional<CScalar> BasicScalar(CXTypeKind kind) {
  switch (kind) {
    case CXType_Bool: return CScalar::kBool;
    case CXType_Char_S:
    case CXType_SChar: return CScalar::kI8;
    case CXType_Char_U:
    case CXType_UChar: return CScalar::kU8;
    case CXType_Short: return CScalar::kI16;
    case CXType_UShort: return CScalar::kU16;
    case CXType_Int: return CScalar::kI32;
    case CXType_UInt: return CScalar::kU32;
    case CXType_Long: return CScalar::kLong;
    case CXType_ULong: return CScalar::kUlong;
    case CXType_LongLong: return CScalar::kI64;
    case CXType_ULongLong: return CScalar::kU64;
    case CXType_Int128: return CScalar::kI128;
    case CXType_UInt128: return CScalar::kU128;
    case CXType_Float16: return CScalar::kF16;
    case CXType_Float128: return CScalar::kF128;
    case CXType_Float: return CScalar::kF32;
    case CXType_Double: return CScalar::kF64;
    case CXType_LongDouble: return CScalar::kLongDouble;
    case CXType_Pointer: return CScalar::kPtr;
    default: return std::nullopt;
  }
}

CScalar Portable(CScalar basic, std::string_view name, Target target) {
  for (const auto& [known, scalar] : kPortableTypedefs) {
    if (name == known && RowOf(scalar).of_class == RowOf(basic).of_class &&
        CType(scalar).SizeOn(target) == CType(basic).SizeOn(target)) {
      return scalar;
    }
  }
  return basic;
}

}  // namespace

Result<CSignature> TypeTranslator::SignatureOf(CXType function) {
  const CXType canonical = clang_.getCanonicalType(function);
  Result<CType> result =
      Passed(clang_.getResultType(function), clang_.getResultType(canonical), /*is_result=*/true);
  if (!result) return result.error();
  CSignature signature = {*std::move(result)};
  for (int i = 0; i < clang_.getNumArgTypes(canonical); ++i) {
    Result<CType> parameter =
        Passed(clang_.getArgType(function, i), clang_.getArgType(canonical, i), false);
    if (!parameter) return parameter.error();
    // The first four arguments always fit in registers.
    if (Has(CCompilers::kSmallUnionsTakeFourBytes) && i >= 4 && !parameter->is_aggregate() &&
        parameter->SizeOn(target_) < 4 && clang_.getArgType(canonical, i).kind == CXType_Record) {
      return Error{"a small transparent union that may go on the stack"};
    }
    signature.arguments.push_back(*std::move(parameter));
  }
  if (clang_.HasEllipsis(function)) signature.fixed_count = signature.arguments.size();
  return signature;
}

// `canonical` has no typedefs, and a parameter's has decayed.
Result<CType> TypeTranslator::Passed(CXType written, CXType canonical, bool is_result) {
  if (canonical.kind == CXType_Void) return CType();
  if (canonical.kind == CXType_Atomic) return Error{"an atomic value that is not a member"};
  if (clang_.getCanonicalType(written).kind != canonical.kind) written = canonical;
  const size_t odd_before = odd_members_;
  Result<CType> type = Translate(written);
  if (!type || canonical.kind != CXType_Record) return type;
  // A list has only an array of no elements, which does not.
  if (Has(CCompilers::kFlexibleArraysStopFloats) && odd_members_ != odd_before &&
      HasPart(*type, IsFloat)) {
    return Error{"a flexible array member beside a float"};
  }
  if (Has(CCompilers::kOddMembersGoInMemory) && odd_members_ != odd_before &&
      type->SizeOn(target_) <= 16) {
    return Error{"a small structure with a flexible, atomic or realigned member"};
  }

  const std::string printed = clang_.Printed(clang_.getTypeDeclaration(canonical));
  if (!is_result && HasAttribute(AttributesIn(printed), "transparent_union")) {
    // It goes as its first member. gcc asks more of the union than clang does.
    CType first = type->members().empty() ? CType() : type->members().front();
    const bool is_plain = first.form() == CType::Form::kScalar && first == first.scalar();
    if (is_plain && HasExtentOf(first, canonical) && HasExtentOf(first, written)) return first;
    return Error{"a transparent union that is not one scalar"};
  }
  // Even where a typedef's alignment does not place a value, either side may count on it for a
  // result in memory.
  const auto alignment = static_cast<size_t>(clang_.Type_getAlignOf(written));
  const size_t own = type->AlignmentOn(target_);
  if (alignment == own || (!is_result && !Has(CCompilers::kTypedefsAlignArguments))) return type;
  if (is_result && alignment > own && type->SizeOn(target_) % alignment == 0) {
    if (Result<CType> outer = CType::Struct({*type}, {.alignment = alignment})) return outer;
  }
  return Error{"a structure with a typedef's alignment"};
}

Result<CType> TypeTranslator::Translate(CXType written, size_t depth) {
  if (depth > kMaxCNesting) return Error{kTooDeep};
  std::vector<CXCursor> typedefs;
  const CXType bare = clang_.Bare(written, &typedefs);
  Result<CType> type = TranslateBare(bare, depth);
  if (!type) return type;
  for (size_t i = typedefs.size(); i-- != 0;) {
    if (const auto known = doubts_.Check(typedefs[i]); !known) return known.error();
    if (type->form() != CType::Form::kScalar) continue;
    type = CType(Portable(type->scalar(), clang_.NameOf(typedefs[i]), target_));
  }
  // The alignment of an array or an atomic type is its member's business.
  const CXType canonical = clang_.getCanonicalType(bare);
  const bool is_whole = type->form() != CType::Form::kArray && bare.kind != CXType_Atomic;
  const bool agrees = is_whole
                          ? HasExtentOf(*type, canonical)
                          : bare.kind == CXType_IncompleteArray ||
                                std::cmp_equal(type->SizeOn(target_), clang_.Type_getSizeOf(bare));
  if (agrees) return type;
  if (bare.kind == CXType_LongDouble) return Error{"a long double that is not the target's"};
  return Error{"a layout that is not the target's"};
}

Result<CType> TypeTranslator::TranslateBare(CXType type, size_t depth) {
  if (const std::optional<CScalar> scalar = BasicScalar(type.kind)) {
    const Status known = CType(*scalar).CheckOn(target_);
    return known ? Result<CType>(*scalar) : known.error();
  }
  const bool is_tagged = type.kind == CXType_Enum || type.kind == CXType_Record;
  if (is_tagged && clang_.Type_getSizeOf(type) < 0) return Error{"an incomplete type"};
  switch (type.kind) {
    case CXType_Record: return TranslateRecord(clang_.getCanonicalType(type), depth);
    case CXType_Enum: return TranslateEnum(clang_.getTypeDeclaration(type), depth);
    case CXType_IncompleteArray: ++odd_members_; [[fallthrough]];
    case CXType_ConstantArray: {
      Result<CType> element = Translate(clang_.getArrayElementType(type), depth + 1);
      if (!element) return element;
      return WithinLimits(CType::Array(
          *element, std::clamp<long long>(clang_.getArraySize(type), 0, kMaxCBytes + 1)));
    }
    case CXType_Atomic: {
      Result<CType> value = Translate(clang_.Type_getValueType(type), depth + 1);
      if (!value) return value;
      if (Has(CCompilers::kAtomicFloatsAreNotFloats) && IsFloat(*value)) break;
      if (Has(CCompilers::kOddMembersGoInMemory)) ++odd_members_;
      // Compilers pad and align any other in their own ways.
      if (!value->is_aggregate() && value->SizeOn(target_) <= 8) return value;
      return Doubt("the type " + clang_.Take(clang_.getTypeSpelling(type)));
    }
    case CXType_Complex: {
      Result<CType> part = Translate(clang_.getElementType(type), depth + 1);
      if (!part) return part;
      if (IsFloat(*part)) return CType::Complex(part->scalar());
      break;
    }
    case CXType_Vector:
    case CXType_ExtVector: return TranslateVector(type);
    case CXType_Half:
      if (Has(CCompilers::kPassesFp16)) return CType(CScalar::kF16);
      break;
    default: break;
  }
  return Error{"the type " + clang_.Take(clang_.getTypeSpelling(clang_.getCanonicalType(type)))};
}

Result<CType> TypeTranslator::TranslateVector(CXType type) {
  const CXType element = clang_.getCanonicalType(clang_.getElementType(type));
  const long long count = clang_.getNumElements(type);
  Error refusal = {"a vector of " + std::to_string(clang_.Type_getSizeOf(type)) + " bytes"};
  Result<CType> part = Translate(element);
  if (!part) return part;
  if (part->is_aggregate()) return refusal;
  CScalar scalar = part->scalar();
  const bool is_wide = part->SizeOn(target_) == 8;
  if (scalar == CScalar::kLong) scalar = is_wide ? CScalar::kI64 : CScalar::kI32;
  if (scalar == CScalar::kUlong) scalar = is_wide ? CScalar::kU64 : CScalar::kU32;
  const Result<CType> vector = CType::Vector(scalar, count);
  return vector ? vector : refusal;
}

bool TypeTranslator::HasExtentOf(const CType& type, CXType clangs) const {
  return std::cmp_equal(type.SizeOn(target_), clang_.Type_getSizeOf(clangs)) &&
         std::cmp_equal(type.AlignmentOn(target_), clang_.Type_getAlignOf(clangs));
}

Result<CType> TypeTranslator::WithinLimits(Result<CType> type) {
  if (type) return type;
  return Error{"a type past the limits (" + type.error().message + ")"};
}

}  // namespace gangway
