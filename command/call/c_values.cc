#include "c_values.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <gangway/host_target.h>

#include "call_values.h"
#include "text.h"

namespace gangway {
namespace {

// The members that an aggregate's text has, with their offsets.
class WrittenMembers {
 public:
  explicit WrittenMembers(const CType& type)
      : type_(type),
        is_array_(type.form() == CType::Form::kArray),
        offsets_(type.OffsetsOn(kHostTarget)) {}

  size_t count() const { return type_.form() == CType::Form::kUnion ? 1 : type_.count(); }
  const CType& type(size_t i) const { return type_.members()[is_array_ ? 0 : i]; }
  size_t offset(size_t i) const {
    return is_array_ ? i * type(0).SizeOn(kHostTarget) : offsets_[i];
  }

 private:
  const CType& type_;
  bool is_array_;
  std::vector<size_t> offsets_;
};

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
    const WrittenMembers members(type);
    for (size_t i = 0; i < members.count(); ++i) {
      if (i > 0 && !Take(',')) return Expected("',' and another member");
      const CType& member = members.type(i);
      std::byte* const at = to + members.offset(i);
      Status status = member.is_aggregate() ? ReadAggregate(member, at)
                                            : Store(member.scalar(), TakeScalar(), at);
      if (!status) return status;
    }
    return !has_braces || Take('}') ? Status() : Expected("'}'");
  }

  // The bytes at `to` are zero.
  Status Store(CScalar scalar, std::string_view word, std::byte* to) {
    if (scalar != CScalar::kPtr) {
      return ReadScalar(scalar, word, "of the type " + std::string(Name(scalar)), to);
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
  if (!type.is_aggregate()) return ScalarText(type.scalar(), from);
  const WrittenMembers members(type);
  std::string text = "{";
  for (size_t i = 0; i < members.count(); ++i) {
    text.append(i == 0 ? "" : ", ").append(CValueText(members.type(i), from + members.offset(i)));
  }
  return text + '}';
}

}  // namespace

CValue::CValue(CType type)
    : type_(std::move(type)), bytes_(type_.SizeOn(kHostTarget) / sizeof(std::max_align_t) + 1) {}

Status CValue::Read(std::string_view text) {
  return CValueReader(text, pointees_).ReadWhole(type_, static_cast<std::byte*>(data()));
}

std::string CValue::Text() const {
  return CValueText(type_, reinterpret_cast<const std::byte*>(bytes_.data()));
}

}  // namespace gangway
