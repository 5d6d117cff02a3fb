// Structures and unions.
#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "clang_types.h"

namespace gangway {
namespace {

std::string AlignmentExpression(const Attribute& aligned) {
  if (!aligned.arguments.empty()) return "(unsigned)(" + aligned.arguments + ")";
  return "__alignof__(struct { char most __attribute__((__aligned__)); })";
}

bool IsPlainMember(const CType& member) {
  return !member.is_bit_field() && member.given_alignment() == 0;
}

}  // namespace

Result<std::vector<Attribute>> TypeTranslator::AttributesOfTag(CXCursor declaration) const {
  Result<std::vector<Attribute>> attributes = doubts_.Check(declaration);
  if (!attributes) return attributes;
  for (const CXCursor child : clang_.ChildrenOf(declaration)) {
    // clang prints only the definition's own, and gcc heeds no others.
    if ((child.kind == CXCursor_PackedAttr && !HasAttribute(*attributes, "packed")) ||
        (child.kind == CXCursor_AlignedAttr && !HasAttribute(*attributes, "aligned"))) {
      return Doubt("an attribute that comes before its type's definition");
    }
  }
  // gcc takes the last, and clang the greatest.
  if (HasGcc() && std::ranges::count(*attributes, "aligned", &Attribute::name) > 1) {
    return Doubt("a type with two alignments");
  }
  return attributes;
}

Result<CType> TypeTranslator::TranslateEnum(CXCursor declaration, size_t depth) {
  const Result<std::vector<Attribute>> attributes = AttributesOfTag(declaration);
  if (!attributes) return attributes.error();
  if (HasAttribute(*attributes, "aligned") || HasAttribute(*attributes, "mode")) {
    return Doubt("an enum with an alignment or a mode");
  }
  return Translate(clang_.getEnumDeclIntegerType(declaration), depth + 1);
}

Result<CType> TypeTranslator::TranslateRecord(CXType type, size_t depth) {
  const CXCursor declaration = clang_.getTypeDeclaration(type);
  if (const auto known = records_.find(declaration.data[0]); known != records_.end()) {
    return known->second;
  }
  const size_t odd_before = odd_members_;
  Result<CType> record = TranslateNewRecord(type, declaration, depth);
  const bool depends_on_depth = !record && record.error().message == kTooDeep;
  if (record ? odd_members_ == odd_before : !depends_on_depth) {
    records_.emplace(declaration.data[0], record);
  }
  return record;
}

Result<CType> TypeTranslator::TranslateNewRecord(CXType type, CXCursor declaration, size_t depth) {
  const Result<std::vector<Attribute>> attributes = AttributesOfTag(declaration);
  if (!attributes) return attributes.error();
  CAttributes written = {.is_packed = HasAttribute(*attributes, "packed"), .pack = packs_all_};
  if (HasAttribute(*attributes, "aligned")) written.alignment = clang_.Type_getAlignOf(type);
  const bool is_under_pragma =
      std::ranges::any_of(clang_.ChildrenOf(declaration), [&](CXCursor child) {
        return child.kind == CXCursor_UnexposedAttr && header_.PositionOf(child).file == nullptr;
      });
  if (is_under_pragma) written.pack = 1;
  if (HasGcc() &&
      (pragmas_.AnyIsInside(declaration) || (is_under_pragma && pragmas_.any_is_clangs_alone() &&
                                             (written.alignment != 0 || !IsUnpacked(type))))) {
    return Doubt("a #pragma pack that gcc and clang may read differently");
  }

  const Result<std::vector<CType>> members = TranslateFields(type, written.is_packed, depth + 1);
  if (!members && IsDoubt(members.error())) return members.error();
  const bool is_doubleword = clang_.Type_getSizeOf(type) == 8 && clang_.Type_getAlignOf(type) == 8;
  if (Has(CCompilers::kGccAlignsOtherwise) &&
      ((is_doubleword && written.alignment == 0) || HasAttribute(*attributes, "ms_struct") ||
       clang_.Take(clang_.getTypeSpelling(type)) == "max_align_t")) {  // Each has its own.
    return Doubt("a structure that gcc and clang may align differently");
  }
  return members ? WithLayoutOf(type, *members, written) : members.error();
}

// Packing has left a record of plain members alone if it is as aligned as each of them.
bool TypeTranslator::IsUnpacked(CXType record) const {
  return std::ranges::all_of(clang_.FieldsOf(record), [&](CXCursor field) {
    return clang_.Cursor_isBitField(field) == 0 &&
           !HasAttribute(AttributesIn(clang_.Printed(field)), "aligned") &&
           clang_.Type_getAlignOf(clang_.getCursorType(field)) <= clang_.Type_getAlignOf(record);
  });
}

// A doubt about any member comes before a member that a list cannot spell.
Result<std::vector<CType>> TypeTranslator::TranslateFields(CXType record, bool is_packed,
                                                           size_t depth) {
  Result<std::vector<CType>> members = std::vector<CType>();
  for (const CXCursor field : clang_.FieldsOf(record)) {
    Result<CType> member = TranslateField(field, is_packed, depth);
    if (!member && (IsDoubt(member.error()) || member.error().message == kTooDeep))
      return member.error();
    if (members && member)
      members->push_back(*std::move(member));
    else if (members)
      members = member.error();
  }
  return members;
}

// It does so before a member with no name, and it takes `packed` after a star for the pointer's.
bool TypeTranslator::GccIgnoresAnAttribute(CXCursor field) const {
  const bool is_unnamed = clang_.FieldName(field).empty();
  return std::ranges::any_of(clang_.ChildrenOf(field), [&](CXCursor child) {
    if (child.kind == CXCursor_AlignedAttr) {  // It heeds _Alignas.
      return is_unnamed && clang_.Printed(field).find("aligned") != std::string::npos;
    }
    if (child.kind != CXCursor_PackedAttr) return false;
    const ParsedHeader::Position at = header_.PositionOf(child);
    const uint32_t begin =
        header_.PositionOf(clang_.getRangeStart(clang_.getCursorExtent(field))).offset;
    const std::string_view text = header_.TextOf(at.file).substr(0, at.offset);
    return is_unnamed ||
           (at.offset < header_.PositionOf(field).offset && text.find('*', begin) != text.npos);
  });
}

Result<CType> TypeTranslator::TranslateField(CXCursor field, bool is_in_packed, size_t depth) {
  const CXType written = clang_.getCursorType(field);
  Result<CType> type = Translate(written, depth);
  const Result<std::vector<Attribute>> attributes = doubts_.Check(field);
  if (!attributes) return attributes.error();
  if (HasGcc() && GccIgnoresAnAttribute(field)) return Doubt("an attribute that gcc ignores there");
  if (!type) return type;
  const Result<size_t> given = AlignmentGiven(*attributes);
  if (!given) return given.error();

  const size_t own = type->AlignmentOn(target_);
  const size_t usual = is_in_packed ? 1 : own;
  const auto of_type = static_cast<size_t>(clang_.Type_getAlignOf(written));
  const bool is_packed = is_in_packed || HasAttribute(*attributes, "packed");
  const size_t alignment = std::max(*given, is_packed ? 1 : of_type);
  if (clang_.Cursor_isBitField(field) != 0) {
    const char* const cause = "a bit-field with an alignment of its own";
    if (*given != 0 || of_type != own) return Doubt(cause);
    if (is_packed != is_in_packed) return Error{cause};
    return WithinLimits(CType::BitField(type->scalar(), clang_.getFieldDeclBitWidth(field),
                                        !clang_.NameOf(field).empty()));
  }
  if (Has(CCompilers::kGccAlignsOtherwise) && (of_type >= 16) != (own >= 16)) {
    return Error{"a member whose typedef changes an alignment of 16"};
  }
  if (Has(CCompilers::kOddMembersGoInMemory) && of_type != own) ++odd_members_;
  return alignment == usual ? type : WithinLimits(CType::Aligned(*type, alignment));
}

// libclang says that there is a `#pragma pack`, but not its number. So each is tried.
Result<CType> TypeTranslator::WithLayoutOf(CXType record, const std::vector<CType>& members,
                                           CAttributes written) {
  std::vector<CAttributes> candidates;
  if (written.alignment == 0 && std::ranges::all_of(members, IsPlainMember)) {
    candidates = {{}, {.is_packed = true}};  // They say the same, if they have the layout.
  }
  for (const size_t pack : {0, 16, 8, 4, 2, 1}) {
    if (pack == 0 || written.pack != 0) {
      candidates.push_back({written.is_packed, pack, written.alignment});
    }
  }
  const bool is_union = clang_.getTypeDeclaration(record).kind == CXCursor_UnionDecl;
  const auto make = [&](const CAttributes& attributes) {
    return is_union ? CType::Union(members, attributes) : CType::Struct(members, attributes);
  };
  std::vector<size_t> offsets;
  for (const CXCursor field : clang_.FieldsOf(record)) {
    offsets.push_back(clang_.Cursor_getOffsetOfField(field));
  }

  // ARM's conventions ask whether the members alone need two words, which the whole's can hide.
  const bool may_hide = written.alignment != 0 && Has(CCompilers::kMembersAlignArguments);
  std::set<bool> need_two_words;
  std::optional<CType> found;
  for (const CAttributes& each : candidates) {
    Result<CType> type = make(each);
    if (!type) return WithinLimits(type);
    if (!HasExtentOf(*type, record) || type->BitOffsetsOn(target_) != offsets) continue;
    if (!may_hide) return type;
    if (!found) found = *type;
    const size_t natural = make({each.is_packed, each.pack})->AlignmentOn(target_);
    need_two_words.insert(std::cmp_greater(natural, PointerSize(target_)));
  }
  if (!found) return Doubt("a layout that is not the target's");
  if (need_two_words.size() == 1) return *found;
  return Error{"an aligned structure under #pragma pack"};
}

// The greatest, or 0.
Result<size_t> TypeTranslator::AlignmentGiven(const std::vector<Attribute>& attributes) {
  size_t most = 0;
  for (const Attribute& each : attributes) {
    if (each.name != "aligned") continue;
    char* end = nullptr;
    size_t bytes = std::strtoul(each.arguments.c_str(), &end, 10);
    if (each.arguments.empty() || *end != '\0') {
      if (!alignments_) EvaluateAlignments();
      const auto known = alignments_->find(AlignmentExpression(each));
      if (known == alignments_->end()) return Error{"the alignment " + each.arguments};
      bytes = known->second;
    }
    most = std::max(most, bytes);
  }
  return most;
}

// All of the header's at once, as each time takes another parse.
void TypeTranslator::EvaluateAlignments() {
  std::set<std::string> wanted;
  std::set<const void*> seen;
  for (std::vector<CXCursor> pending = header_.declarations(); !pending.empty();) {
    const CXCursor cursor = pending.back();
    pending.pop_back();
    if (cursor.kind != CXCursor_StructDecl && cursor.kind != CXCursor_UnionDecl) continue;
    if (!seen.insert(cursor.data[0]).second) continue;
    for (const CXCursor child : clang_.ChildrenOf(cursor)) pending.push_back(child);
    for (const CXCursor field : clang_.FieldsOf(clang_.getCursorType(cursor))) {
      for (const Attribute& each : AttributesIn(clang_.Printed(field))) {
        if (each.name == "aligned") wanted.insert(AlignmentExpression(each));
      }
    }
  }
  const std::vector<std::string> expressions(wanted.begin(), wanted.end());
  const std::vector<std::optional<DeclaredValue>> values = header_.Evaluate(expressions);
  alignments_.emplace();
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t* const bytes = values[i] ? std::get_if<uint64_t>(&*values[i]) : nullptr;
    if (bytes != nullptr) alignments_->emplace(expressions[i], *bytes);
  }
}

}  // namespace gangway
