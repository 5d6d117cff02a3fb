#include "c_values.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <gangway/host_target.h>

#include "c_scalars.h"
#include "c_type_node.h"
#include "call_values.h"
#include "text.h"

namespace gangway {
namespace {

// The members that an aggregate's text has.
std::vector<Member> WrittenMembers(const CType& type) {
  std::vector<Member> members;
  ForEachMember(type, kHostTarget, [&](const Member& member) {
    const bool is_later_in_union = type.form() == CType::Form::kUnion && !members.empty();
    if (!member.type.is_unnamed() && !is_later_in_union) members.push_back(member);
  });
  return members;
}

using ScalarBytes = std::array<std::byte, 16>;

bool BitAt(const std::byte* bytes, size_t bit) {
  return ((bytes[bit / 8] >> (bit % 8)) & std::byte{1}) != std::byte{};
}
void SetBit(std::byte* bytes, size_t bit) { bytes[bit / 8] |= std::byte{1} << (bit % 8); }

// A bit-field, extended by its type.
ScalarBytes LoadBits(const Member& field, const std::byte* record) {
  const size_t width = field.type.bit_width();
  ScalarBytes value{};
  for (size_t i = 0; i < (IsSigned(field.type) ? 8 * field.type.SizeOn(kHostTarget) : width); ++i) {
    if (BitAt(record, field.bit_offset + std::min(i, width - 1))) SetBit(value.data(), i);
  }
  return value;
}

Status ReadBits(const Member& field, std::string_view word, std::byte* record) {
  const std::string type = "of the type " + ToString(field.type);
  ScalarBytes value{};
  if (Status read = ReadCScalar(field.type.scalar(), word, type, value.data()); !read) return read;
  for (size_t i = 0; i < field.type.bit_width(); ++i) {
    if (BitAt(value.data(), i)) SetBit(record, field.bit_offset + i);
  }
  if (LoadBits(field, record) == value) return {};
  return Error{Quoted(word) + " is not " + type + ": it needs more bits"};
}

class CValueReader {
 public:
  CValueReader(std::string_view text, std::deque<std::string>& pointees)
      : rest_(text), pointees_(pointees) {}

  Status ReadWhole(const CType& type, std::byte* to) {
    if (!type.is_aggregate()) return Store(type.scalar(), rest_, to);
    if (!Here().starts_with('{')) return Expected("'{'");
    if (Status status = ReadAggregate(type, to); !status) return status;
    return Here().empty() ? Status() : Expected("the end");
  }

 private:
  // As in C, the braces of an inner aggregate may be left out.
  Status ReadAggregate(const CType& type, std::byte* to) {
    const bool has_braces = Take('{');
    bool is_first = true;
    for (const Member& member : WrittenMembers(type)) {
      const bool is_empty = member.type.is_aggregate() && member.type.SizeOn(kHostTarget) == 0;
      if (is_empty && Here().starts_with('}')) continue;  // As a flexible array is in C.
      if (!std::exchange(is_first, false) && !Take(',')) return Expected("',' and another member");
      if (Status status = ReadMember(member, to); !status) return status;
    }
    return !has_braces || Take('}') ? Status() : Expected("'}'");
  }

  Status ReadMember(const Member& member, std::byte* record) {
    if (member.type.is_bit_field()) return ReadBits(member, TakeScalar(), record);
    std::byte* const at = record + member.offset();
    return member.type.is_aggregate() ? ReadAggregate(member.type, at)
                                      : Store(member.type.scalar(), TakeScalar(), at);
  }

  // The bytes at `to` are zero.
  Status Store(CScalar scalar, std::string_view word, std::byte* to) {
    if (scalar != CScalar::kPtr) {
      return ReadCScalar(scalar, word, "of the type " + std::string(Name(scalar)), to);
    }
    if (word == "null") return {};
    Result<std::string> bytes =
        word.starts_with('@') ? ReadArgumentFile(std::string(word.substr(1))) : std::string(word);
    if (!bytes) return bytes.error();
    // A string's bytes always have a zero after them.
    const void* const pointer = pointees_.emplace_back(*std::move(bytes)).data();
    std::memcpy(to, static_cast<const void*>(&pointer), sizeof pointer);
    return {};
  }

  std::string_view Here() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpaces), rest_.size()));
    return rest_;
  }

  bool Take(char mark) {
    const bool is_there = Here().starts_with(mark);
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }

  std::string_view TakeScalar() {
    const size_t end = Here().find_first_of(",{}");
    const std::string_view word = rest_.substr(0, end);
    rest_.remove_prefix(word.size());
    return word.substr(0, word.find_last_not_of(kSpaces) + 1);
  }

  Error Expected(const std::string& what) const {
    return {"expected " + what + (rest_.empty() ? " at the end" : " before " + Quoted(rest_))};
  }

  static constexpr std::string_view kSpaces = " \t\r\n";

  std::string_view rest_;
  std::deque<std::string>& pointees_;
};

std::string CValueText(const CType& type, const std::byte* from) {
  if (!type.is_aggregate()) return CScalarText(type.scalar(), from);
  std::string text = "{";
  for (const Member& member : WrittenMembers(type)) {
    text += text.size() == 1 ? "" : ", ";
    text += member.type.is_bit_field() ? CValueText(member.type, LoadBits(member, from).data())
                                       : CValueText(member.type, from + member.offset());
  }
  return text + '}';
}

}  // namespace

CValue::CValue(CType type)
    : type_(std::move(type)), bytes_(type_.SizeOn(kHostTarget) / sizeof(Aligned) + 1) {}

Status CValue::Read(std::string_view text) {
  return CValueReader(text, pointees_).ReadWhole(type_, static_cast<std::byte*>(data()));
}

std::string CValue::Text() const {
  return CValueText(type_, reinterpret_cast<const std::byte*>(bytes_.data()));
}

}  // namespace gangway
