#include "declared_types.h"

#include <algorithm>
#include <utility>

#include "scalars.h"

namespace gangway {
namespace {

bool IsFunctionType(CXType type) {
  return type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto;
}

// A function's own come last, after those of a function that it returns.
std::vector<CXCursor> ParametersIn(const Libclang& clang, CXCursor declaration, size_t count) {
  std::vector<CXCursor> found;
  if (declaration.kind == CXCursor_FunctionDecl) {
    for (size_t i = 0; i < count; ++i) found.push_back(clang.Cursor_getArgument(declaration, i));
    return found;
  }
  for (const CXCursor child : clang.ChildrenOf(declaration)) {
    if (child.kind == CXCursor_ParmDecl) found.push_back(child);
  }
  if (found.size() < count) return {};
  return {found.end() - static_cast<ptrdiff_t>(count), found.end()};
}

}  // namespace

CXType FunctionBehind(const Libclang& clang, CXType type) {
  type = clang.Bare(type);
  if (type.kind == CXType_Pointer) type = clang.Bare(clang.getPointeeType(type));
  return IsFunctionType(type) ? type : CXType{};
}

std::string TypeDescriber::UniqueName(std::string wanted) {
  while (!names_.insert(wanted).second) wanted += '_';
  return wanted;
}

void TypeDescriber::DescribeFunction(const FunctionType& of, HeaderFunction& function) {
  const auto place = [&](const std::string& part, const CXCursor* declaration) -> FunctionType {
    return {of.name + "__" + part,
            of.owner.empty() ? of.name : of.owner,
            {},
            declaration ? *declaration : of.declaration,
            of.is_own,
            declaration != nullptr};
  };
  function.result = Describe(clang_.getResultType(of.type), place("result", nullptr));
  const size_t count = std::max(clang_.getNumArgTypes(of.type), 0);
  const std::vector<CXCursor> named =
      of.is_declared ? ParametersIn(clang_, of.declaration, count) : std::vector<CXCursor>();
  for (size_t i = 0; i < count; ++i) {
    const std::string name = named.empty() ? "" : clang_.NameOf(named[i]);
    const CXType written = clang_.getArgType(of.type, i);
    DeclaredType type = Describe(written, place(name.empty() ? std::to_string(i) : name,
                                                named.empty() ? nullptr : &named[i]));
    if (type.kind == DeclaredType::Kind::kFunction) type.inner = {DeclaredType(type)};
    if (type.kind == DeclaredType::Kind::kArray) type.inner[0].is_const |= type.is_const;
    if (!type.inner.empty() && type.kind != DeclaredType::Kind::kPointer) {  // It decays.
      type = {DeclaredType::Kind::kPointer, type.spelling, "", "", false, {}, type.inner};
    }
    function.parameters.push_back({name, std::move(type)});
  }
}

void TypeDescriber::DescribeOther(CXCursor declaration) {
  const CXType type = clang_.getCursorType(declaration);
  const bool is_tag =
      declaration.kind != CXCursor_TypedefDecl && declaration.kind != CXCursor_VarDecl;
  // A record with no name gets that of the first thing of its type.
  if (is_tag && type.kind != CXType_Enum && clang_.Cursor_isAnonymous(declaration) != 0) return;
  const std::string name = is_tag ? "" : clang_.NameOf(declaration);
  const bool is_typedef = declaration.kind == CXCursor_TypedefDecl;
  Describe(is_typedef ? clang_.getTypedefDeclUnderlyingType(declaration) : type,
           {name + "__type", name, {}, declaration, is_own_(declaration)});
  // A record that has only this name has the alignment that the typedef gives it.
  const auto named = contents_.records.find(name);
  if (is_typedef && named != contents_.records.end())
    named->second.alignment = clang_.Type_getAlignOf(type);
}

void TypeDescriber::AddDoubts() {
  for (const auto& [name, type] : laid_out_) {
    const Result<CType> listed = translator_.Translate(type);
    if (!listed && IsDoubt(listed.error())) contents_.records[name].doubt = listed.error().message;
  }
}

std::optional<FunctionType> TypeDescriber::TakeUnnamed() {
  while (!pending_.empty()) {
    FunctionType next = std::move(pending_.front());
    pending_.pop_front();
    if (IsFunctionType(next.type)) return next;
    DescribeRecord(next);
  }
  return std::nullopt;
}

DeclaredType TypeDescriber::Describe(CXType written, const FunctionType& place, size_t depth) {
  using enum DeclaredType::Kind;
  DeclaredType described = {
      .spelling = clang_.Take(clang_.getTypeSpelling(written)),
      .is_const = clang_.isConstQualifiedType(clang_.getCanonicalType(written)) != 0};
  if (depth > kMaxCNesting) return described;
  std::vector<CXCursor> typedefs;
  CXType type = clang_.Bare(written, &typedefs);
  if (!typedefs.empty()) {
    const int64_t alignment = clang_.Type_getAlignOf(written);
    if (alignment != clang_.Type_getAlignOf(clang_.getCanonicalType(written)))
      described.alignment = alignment;
  }
  if (type.kind == CXType_Atomic) type = clang_.Bare(clang_.Type_getValueType(type));

  if (!typedefs.empty() && FunctionBehind(clang_, type).kind != CXType_Invalid) {
    DeclaredType function = {kFunction, described.spelling, "", clang_.NameOf(typedefs.front())};
    if (IsFunctionType(type)) return function;
    described.kind = kPointer;
    described.inner = {std::move(function)};
  } else if (IsFunctionType(type)) {
    described.kind = kFunction;
    described.name = UniqueName(place.name);
    pending_.push_back(
        {described.name, place.owner, type, place.declaration, place.is_own, place.is_declared});
  } else if (type.kind == CXType_Pointer) {
    described.kind = kPointer;
    described.inner = {Describe(clang_.getPointeeType(type), place, depth + 1)};
  } else if (const CXType element = clang_.getArrayElementType(type);
             element.kind != CXType_Invalid) {
    described.kind = kArray;
    described.inner = {Describe(element, place, depth + 1)};
    if (type.kind == CXType_ConstantArray) described.count = clang_.getArraySize(type);
  } else if (type.kind == CXType_Record || type.kind == CXType_Enum) {
    described.kind = type.kind == CXType_Record ? kRecord : kEnum;
    described.name = NameTagged(type, place);
    if (described.kind == kEnum) described.listed = Listed(type);
  } else if (type.kind == CXType_Void) {
    described.kind = kVoid;
  } else if (described.listed = Listed(written); !described.listed.empty()) {
    described.kind = kValue;
  }
  return described;
}

std::string TypeDescriber::Listed(CXType type) {
  const Result<CType> listed = translator_.Translate(type);
  return listed ? ToString(*listed) : "";
}

// As C spells it: `struct tm`, or `div_t` if it has only a typedef.
std::string TypeDescriber::NameTagged(CXType type, const FunctionType& place) {
  const CXCursor declaration = clang_.getTypeDeclaration(type);
  const auto [entry, is_new] = tagged_.try_emplace(declaration.data[0]);
  std::string& name = entry->second;
  if (!is_new) return name;
  type = clang_.getCursorType(declaration);
  const bool is_unnamed = clang_.Cursor_isAnonymous(declaration) != 0;
  name = is_unnamed ? place.name : clang_.Take(clang_.getTypeSpelling(type));
  if (type.kind == CXType_Enum && is_unnamed) {  // The first value's name does not change.
    for (const CXCursor child : clang_.ChildrenOf(declaration)) {
      if (child.kind != CXCursor_EnumConstantDecl) continue;
      name = clang_.NameOf(child) + "__enum";
      break;
    }
  }
  while (contents_.records.contains(name) || contents_.enums.contains(name)) name += '_';
  if (type.kind == CXType_Enum) {
    DescribeEnum(name, type);
  } else {
    contents_.records[name].is_own = is_own_(declaration);
    const std::string owner = is_unnamed ? place.owner : name.substr(name.find(' ') + 1);
    pending_.push_back({name, owner, type, declaration, is_own_(declaration)});
  }
  return name;
}

void TypeDescriber::DescribeRecord(const FunctionType& record) {
  DeclaredRecord& described = contents_.records[record.name];
  described.is_union = record.declaration.kind == CXCursor_UnionDecl;
  described.size = clang_.Type_getSizeOf(record.type);
  if (described.size < 0) return;
  if (described.alignment <= 0) described.alignment = clang_.Type_getAlignOf(record.type);
  // For each offset libclang walks all members at every depth, and their number may double at each.
  if (MembersIn(record.type, 0) > kMaxCMembers) return;
  described.has_fields = true;
  laid_out_.emplace_back(record.name, record.type);
  const std::string stem = record.name.substr(record.name.find(' ') + 1) + "__";
  for (const CXCursor field : clang_.FieldsOf(record.type)) {
    const CXType type = clang_.getCursorType(field);
    const std::string name = clang_.FieldName(field);
    const FunctionType place = {
        stem + (name.empty() ? std::to_string(described.fields.size()) : name),
        record.owner,
        {},
        field,
        record.is_own};
    described.fields.push_back(
        {name, Describe(type, place), clang_.Cursor_getOffsetOfField(field)});
    if (clang_.Cursor_isBitField(field) != 0) {
      described.fields.back().bit_width = clang_.getFieldDeclBitWidth(field);
    }
  }
  // In C a tag that is declared in here is the file's, even if no field has its type.
  for (const CXCursor child : clang_.ChildrenOf(record.declaration)) {
    if (child.kind == CXCursor_StructDecl || child.kind == CXCursor_UnionDecl ||
        child.kind == CXCursor_EnumDecl)
      DescribeOther(child);
  }
}

size_t TypeDescriber::MembersIn(CXType type, size_t depth) {
  type = clang_.getCanonicalType(type);
  if (type.kind != CXType_Record) return 0;
  if (depth > kMaxCNesting) return kMaxCMembers;
  const auto [entry, is_new] = member_counts_.try_emplace(clang_.getTypeDeclaration(type).data[0]);
  size_t& count = entry->second;
  if (!is_new) return count;
  for (const CXCursor field : clang_.FieldsOf(type)) {
    count = std::min(count + MembersIn(clang_.getCursorType(field), depth + 1), kMaxCMembers) + 1;
  }
  return count;
}

void TypeDescriber::DescribeEnum(const std::string& name, CXType type) {
  const CXCursor declaration = clang_.getTypeDeclaration(type);
  DeclaredEnum& described = contents_.enums[name] = {is_own_(declaration), Listed(type)};
  const Result<CType> integer = translator_.Translate(clang_.getEnumDeclIntegerType(declaration));
  if (clang_.Type_getSizeOf(type) > 8) return;  // libclang would cut its values short.
  for (const CXCursor child : clang_.ChildrenOf(declaration)) {
    if (child.kind != CXCursor_EnumConstantDecl) continue;
    DeclaredValue value = int64_t{clang_.getEnumConstantDeclValue(child)};
    if (integer && !IsSigned(*integer)) {
      value = uint64_t{clang_.getEnumConstantDeclUnsignedValue(child)};
    }
    described.values.emplace_back(clang_.NameOf(child), std::move(value));
  }
}

}  // namespace gangway
