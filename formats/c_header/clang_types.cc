#include "parsed_header.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include <gangway/method.h>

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
    case CXType_Float: return CScalar::kF32;
    case CXType_Double: return CScalar::kF64;
    case CXType_LongDouble: return CScalar::kLongDouble;
    case CXType_Pointer: return CScalar::kPtr;
    default: return std::nullopt;
  }
}

Result<CType> WithinLimits(Result<CType> type) {
  if (type) return type;
  return Error{"a type past the limits (" + type.error().message + ")"};
}

class TypeTranslator {
 public:
  TypeTranslator(const Libclang& clang, Target target) : clang_(clang), target_(target) {}

  // `written` has its typedefs, and `canonical` has none. A parameter's has decayed too.
  Result<CType> Translate(CXType written, CXType canonical, size_t depth = 0) const {
    if (canonical.kind == CXType_Void) return CType();
    if (depth > kMaxCNesting) return Error{"a type that is nested too deeply"};
    const bool has_decayed = clang_.getCanonicalType(written).kind != canonical.kind;
    if (has_decayed) written = canonical;
    Result<CType> type = TranslateForm(written, canonical, depth);
    if (type && !HasExtentOf(*type, written)) return UnusualLayout();
    return type;
  }

 private:
  static Error UnusualLayout() { return {"an alignment or a packing of its own"}; }

  Result<CType> TranslateMember(CXType written, size_t depth) const {
    return Translate(written, clang_.getCanonicalType(written), depth + 1);
  }

  Result<CType> TranslateForm(CXType written, CXType canonical, size_t depth) const {
    if (const std::optional<CScalar> scalar = BasicScalar(canonical.kind)) {
      // Compilers differ in it, and have options for it.
      if (*scalar == CScalar::kLongDouble && !HasExtentOf(*scalar, canonical)) {
        return Error{"a long double that is not the target's"};
      }
      return CType(Portable(*scalar, written));
    }
    switch (canonical.kind) {
      case CXType_Enum:
      case CXType_Record: return TranslateTagged(canonical, depth);
      case CXType_ConstantArray: return TranslateArray(written, canonical, depth);
      case CXType_IncompleteArray: return Error{"a flexible array member"};
      case CXType_Complex: return Error{"a complex number"};
      case CXType_Vector:
      case CXType_ExtVector: return Error{"a vector"};
      default: return Error{"the type " + clang_.Take(clang_.getTypeSpelling(canonical))};
    }
  }

  CScalar Portable(CScalar basic, CXType written) const {
    for (CXCursor name = clang_.getTypeDeclaration(written); name.kind == CXCursor_TypedefDecl;
         name = clang_.getTypeDeclaration(clang_.getTypedefDeclUnderlyingType(name))) {
      const std::string spelling = clang_.Take(clang_.getCursorSpelling(name));
      for (const auto& [known, scalar] : kPortableTypedefs) {
        if (spelling == known && RowOf(scalar).of_class == RowOf(basic).of_class &&
            CType(scalar).SizeOn(target_) == CType(basic).SizeOn(target_)) {
          return scalar;
        }
      }
    }
    return basic;
  }

  Result<CType> TranslateArray(CXType written, CXType canonical, size_t depth) const {
    const long long count = clang_.getArraySize(canonical);
    if (count <= 0) return Error{"a flexible array member"};
    const CXType array = written.kind == CXType_ConstantArray ? written : canonical;
    Result<CType> element = TranslateMember(clang_.getArrayElementType(array), depth);
    if (!element) return element;
    return WithinLimits(CType::Array(*element, std::min<long long>(count, kMaxCBytes + 1)));
  }

  Result<CType> TranslateTagged(CXType type, size_t depth) const {
    if (clang_.Type_getSizeOf(type) < 0) return Error{"an incomplete type"};
    const CXCursor declaration = clang_.getTypeDeclaration(type);
    if (type.kind == CXType_Enum) {
      return TranslateMember(clang_.getEnumDeclIntegerType(declaration), depth);
    }
    const std::vector<CXCursor> fields = FieldsOf(type);
    if (fields.empty()) return Error{"an empty structure"};
    std::vector<CType> members;
    for (const CXCursor field : fields) {
      if (clang_.Cursor_isBitField(field) != 0) return Error{"a bit-field"};
      Result<CType> member = TranslateMember(clang_.getCursorType(field), depth);
      if (!member) return member;
      members.push_back(*std::move(member));
    }
    const bool is_union = declaration.kind == CXCursor_UnionDecl;
    Result<CType> plain = WithinLimits(is_union ? CType::Union(members) : CType::Struct(members));
    if (!plain || HasLayoutOf(*plain, type, fields)) return plain;
    Result<CType> packed = CType::Packed(std::move(members));
    if (!is_union && packed && HasLayoutOf(*packed, type, fields)) return packed;
    return UnusualLayout();
  }

  std::vector<CXCursor> FieldsOf(CXType record) const {
    std::vector<CXCursor> fields;
    const auto add = [](CXCursor field, CXClientData list) {
      static_cast<std::vector<CXCursor>*>(list)->push_back(field);
      return CXVisit_Continue;
    };
    clang_.Type_visitFields(record, add, &fields);
    return fields;
  }

  bool HasExtentOf(const CType& type, CXType clangs) const {
    return std::cmp_equal(type.SizeOn(target_), clang_.Type_getSizeOf(clangs)) &&
           std::cmp_equal(type.AlignmentOn(target_), clang_.Type_getAlignOf(clangs));
  }

  bool HasLayoutOf(const CType& type, CXType clangs, const std::vector<CXCursor>& fields) const {
    const auto is_at = [&](size_t offset, CXCursor field) {
      return std::cmp_equal(8 * offset, clang_.Cursor_getOffsetOfField(field));
    };
    return HasExtentOf(type, clangs) && std::ranges::equal(type.OffsetsOn(target_), fields, is_at);
  }

  const Libclang& clang_;
  const Target target_;
};

// libclang has no call for `regparm`, but spells it after a function type's parameters.
bool HasPlainConvention(const Libclang& clang, CXType function) {
  const std::string spelling = clang.Take(clang.getTypeSpelling(function));
  return clang.getFunctionTypeCallingConv(function) == CXCallingConv_C &&
         spelling.find("__attribute__((regparm") == spelling.npos;
}

}  // namespace

Result<CSignature> SignatureOf(const Libclang& clang, CXType function, Target target) {
  const CXType canonical = clang.getCanonicalType(function);
  if (canonical.kind != CXType_FunctionProto) return Error{"no prototype"};
  if (!HasPlainConvention(clang, canonical)) return Error{"a calling convention of its own"};
  if (clang.isFunctionTypeVariadic(canonical) != 0) return Error{"variadic, with no call listed"};

  const TypeTranslator translator(clang, target);
  Result<CType> result =
      translator.Translate(clang.getResultType(function), clang.getResultType(canonical));
  if (!result) return result.error();
  CSignature signature = {*std::move(result)};
  for (int i = 0; i < clang.getNumArgTypes(canonical); ++i) {
    Result<CType> parameter =
        translator.Translate(clang.getArgType(function, i), clang.getArgType(canonical, i));
    if (!parameter) return parameter.error();
    signature.arguments.push_back(*std::move(parameter));
  }
  if (const Result<Shape> shape = Shape::Of(signature); !shape) {
    return Error{"a call past the limits (" + shape.error().message + ")"};
  }
  return signature;
}

}  // namespace gangway
