// Reads and writes the text of C types and signatures.
//
//   signature = "(" [item {"," item}] ")" ["->" type]      item = type | "thread" | "..."
//   type      = scalar | "complex" scalar | "vector" scalar "[" count "]"
//             | {attribute} ["union"] "{" [member {"," member}] "}"
//   attribute = "packed" | "packed(" count ")" | "aligned(" count ")"
//   member    = type {"[" count "]"} ["aligned(" count ")"] | ["unnamed"] scalar ":" count
#include <charconv>
#include <utility>

#include "c_type_node.h"
#include "text.h"

namespace gangway {
namespace {

// What someone who thinks in C may type.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kLikelyMeant = {{
    {"char", "i8 or u8"},
    {"short", "i16"},
    {"int", "i32"},
    {"unsigned", "u32"},
    {"float", "f32"},
    {"double", "f64"},
    {"size_t", "usize"},
    {"pointer", "ptr"},
    {"struct", "its members in braces, with no word before them"},
    {"void", "ptr for a pointer, () for no parameters, and no arrow for no result"},
}};

std::string UnknownType(std::string_view word) {
  std::string message = "unknown type " + Quoted(word) + ": write ";
  const std::string lower = LowerCase(word);
  for (const auto& [typed, meant] : kLikelyMeant) {
    if (typed == lower) return message.append(meant);
  }
  for (const ScalarRow& row : kCScalarRows) message.append(row.name).append(", ");
  return message + "complex, vector, or members in braces";
}

constexpr size_t SlotOf(std::string_view word) {
  return (2 * word.front() + word.back() + word.size()) % 128;
}

// The only scalar that a word can name.
constexpr auto kScalarInSlot = [] {
  std::array<CScalar, 128> slots = {};
  for (const ScalarRow& row : kCScalarRows) slots[SlotOf(row.name)] = row.scalar;
  return slots;
}();
constexpr bool HasItsSlot(const ScalarRow& row) {
  return kScalarInSlot[SlotOf(row.name)] == row.scalar;
}
static_assert(std::ranges::all_of(kCScalarRows, HasItsSlot), "two names collide: change SlotOf");

[[gnu::flatten]] const ScalarRow* RowNamed(std::string_view word) {
  if (word.empty()) return nullptr;
  const ScalarRow& row = RowOf(kScalarInSlot[SlotOf(word)]);
  // The names are too short for a call of memcmp to pay.
  const auto same = [](char a, char b) { return a == b; };
  return std::ranges::equal(row.name, word, same) ? &row : nullptr;
}

// A table, as a word's mix of letters and digits defeats the prediction of branches.
constexpr auto kIsLetter = [] {
  std::array<bool, 256> is = {};
  for (int c = 0; c < 128; ++c)
    is[c] = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  return is;
}();

class CParser {
 public:
  CParser(std::string_view text, size_t column) : text_(text), rest_(text), column_(column) {
    Skip(0);
  }

  Result<CType> WholeType() {
    CType type = Member(0);
    return Finish(std::move(type), "type");
  }

  Result<CSignature> WholeSignature() {
    CSignature signature;
    signature.arguments.reserve(8);
    Expect("(", "'('");
    if (!Take(")")) {
      do {
        Argument(signature);
      } while (Take(","));
      Expect(")", "',' or ')'");
    }
    if (Take("->") && !Take("void")) signature.result = ValueType();
    return Finish(std::move(signature), "signature");
  }

 private:
  template <typename T>
  Result<T> Finish(T value, const char* what) {
    if (!rest_.empty()) Fail(rest_, "text follows the " + std::string(what) + ": " + Quoted(rest_));
    if (error_) return *error_;
    return value;
  }

  void Argument(CSignature& signature) {
    const std::string_view at = rest_;
    if (Take("...")) {
      if (signature.fixed_count) Fail(at, "'...' can stand only once");
      signature.fixed_count = signature.arguments.size();
      return;
    }
    if (TakeWord("thread")) {
      if (signature.thread_position || signature.fixed_count) {
        Fail(at, "'thread' can stand only once, and before any '...'");
      }
      signature.thread_position = signature.arguments.size();
      return;
    }
    if (signature.arguments.size() == kMaxCParameters) {
      Fail(at, "more than " + std::to_string(kMaxCParameters) + " arguments");
    }
    signature.arguments.push_back(ValueType());
    if (signature.fixed_count && signature.arguments.back() == CScalar::kF32) {
      Fail(at, "C promotes a variadic f32: write f64");
    }
  }

  CType ValueType() {
    CType type = Type(0);
    if (Sees('[')) Fail(rest_, "an array can only be a member: write ptr, or braces");
    if (Sees(':')) Fail(rest_, "a bit-field can only be a member");
    if (Sees('*')) Fail(rest_, "every pointer is written ptr");
    return type;
  }

  CType Type(size_t nesting) {
    const ScalarRow* const row = RowNamed(Word());
    if (!row) return Aggregate(nesting);
    Skip(row->name.size());
    return row->scalar;
  }

  [[gnu::noinline]] CType Aggregate(size_t nesting) {
    const std::string_view at = rest_;
    if (TakeWord("complex")) return Built(at, CType::Complex(Scalar()));
    if (TakeWord("vector")) {
      const CScalar element = Scalar();
      Expect("[", "'['");
      return Built(at, CType::Vector(element, CountBefore("]")));
    }
    CAttributes attributes;
    bool is_union = false;
    while (Attribute(attributes, is_union)) continue;
    if (rest_.size() == at.size() && !at.starts_with('{')) return Scalar();
    if (attributes.alignment != 0 && !Sees('{')) {
      Fail(at, "a member's alignment comes after its type, as in 'i32 aligned(8)'");
    }
    return Built(at, (is_union ? CType::Union : CType::Struct)(Members(nesting), attributes));
  }

  // Each may stand once.
  bool Attribute(CAttributes& attributes, bool& is_union) {
    if (!is_union && TakeWord("union")) return is_union = true;
    if (attributes.alignment == 0 && TakeWord("aligned")) {
      attributes.alignment = Alignment();
      return true;
    }
    const std::string_view at = rest_;
    if (!TakeWord("packed")) return false;
    const bool has_count = Sees('(');
    if (has_count ? std::exchange(attributes.pack, Alignment()) != 0
                  : std::exchange(attributes.is_packed, true)) {
      Fail(at, "'packed' stands twice");
    }
    return true;
  }

  CScalar Scalar() {
    const std::string_view at = rest_;
    const std::string_view word = TakeWord();
    if (const ScalarRow* row = RowNamed(word)) return row->scalar;
    Fail(at, word.empty() ? "expected a type" + Found() : UnknownType(word));
    return {};
  }

  // The limits are tested on the way in, so that the work and the recursion stop at them.
  std::vector<CType> Members(size_t nesting) {
    std::vector<CType> members;
    Expect("{", "'{'");
    if (Take("}")) return members;
    do {
      if (const auto excess = PastLimit({0, ++members_, nesting + 1})) Fail(rest_, *excess);
      if (!error_) members.push_back(Member(nesting + 1));
    } while (Take(","));
    Expect("}", "',' or '}'");
    return members;
  }

  // As in C, the first count is the outermost.
  CType Member(size_t nesting) {
    const std::string_view at = rest_;
    const bool is_unnamed = TakeWord("unnamed");
    CType type = Type(nesting);
    if (is_unnamed || Sees(':')) {
      Expect(":", "':' and a width");
      const CScalar integer = type.is_aggregate() ? CScalar::kPtr : type.scalar();
      type = Built(at, CType::BitField(integer, Count(), !is_unnamed));
    }
    std::vector<size_t> counts;
    while (counts.size() <= kMaxCNesting && Take("[")) counts.push_back(CountBefore("]"));
    for (; !counts.empty(); counts.pop_back()) type = Built(at, CType::Array(type, counts.back()));
    return TakeWord("aligned") ? Built(at, CType::Aligned(type, Alignment())) : type;
  }

  // In CAttributes, 0 would mean that there is none.
  size_t Alignment() {
    Expect("(", "'('");
    const size_t bytes = CountBefore(")");
    return bytes == 0 ? kMaxCAlignment + 1 : bytes;
  }

  size_t CountBefore(const char* bracket) {
    const size_t count = Count();
    Expect(bracket, Quoted(bracket).c_str());
    return count;
  }

  size_t Count() {
    const std::string_view at = rest_;
    const std::string_view digits = TakeWord();
    size_t count = kMaxCBytes + 1;  // Which it stays if the number is too large to read.
    const char* const end = digits.data() + digits.size();
    if (digits.empty() || std::from_chars(digits.data(), end, count).ptr != end) {
      Fail(at, "expected a count in decimal digits");
    } else if (digits.size() > 1 && digits.front() == '0') {
      Fail(at, "a count cannot start with 0, which in C would make it octal");
    }
    return count;
  }

  CType Built(std::string_view at, Result<CType> type) {
    if (type) return *std::move(type);
    Fail(at, type.error().message);
    return {};
  }

  // With the blanks after them, so that `rest_` always starts at a token.
  void Skip(size_t bytes) {
    rest_.remove_prefix(bytes);
    if (Sees(' ')) rest_.remove_prefix(1);
    if (!rest_.empty() && (rest_.front() <= ' ' || rest_.front() > '~')) SkipBlanks();
  }

  [[gnu::noinline]] void SkipBlanks() {
    for (std::string_view next = rest_; !next.empty() && IsBlank(TakeCodePoint(next));)
      rest_ = next;
  }

  bool Sees(char c) const { return !rest_.empty() && rest_.front() == c; }

  // Inlined, it compares with constants.
  [[gnu::always_inline]] bool Take(std::string_view token) {
    if (!Sees(token.front()) || (token.size() > 1 && !rest_.starts_with(token))) return false;
    Skip(token.size());
    return true;
  }

  bool TakeWord(std::string_view wanted) {
    return Sees(wanted.front()) && Word() == wanted && Take(wanted);
  }

  std::string_view TakeWord() {
    const std::string_view word = Word();
    Skip(word.size());
    return word;
  }

  std::string_view Word() const {
    const auto is_letter = [](uint8_t c) { return kIsLetter[c]; };
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_letter)};
  }

  void Expect(std::string_view token, const char* wanted) {
    if (!Take(token)) Fail(rest_, "expected " + (wanted + Found()));
  }

  std::string Found() const { return rest_.empty() ? " at the end" : " before " + Quoted(rest_); }

  // Keeps the first fault, and drops the rest of the text so that every loop ends.
  [[gnu::cold]] void Fail(std::string_view at, const std::string& cause) {
    if (error_) return;
    size_t column = column_;
    for (auto before = text_.substr(0, text_.size() - at.size()); !before.empty(); ++column) {
      TakeCodePoint(before);
    }
    error_ = Error{"column " + std::to_string(column) + ": " + cause};
    rest_ = {};
  }

  const std::string_view text_;
  std::string_view rest_;
  const size_t column_;
  size_t members_ = 0;
  std::optional<Error> error_;
};

void AppendNumber(const char* before, size_t number, const char* after, std::string& text) {
  text.append(before).append(std::to_string(number)).append(after);
}

void AppendType(const CType& type, std::string& text);

void AppendRecord(const CType& type, std::string& text) {
  const CAttributes attributes = type.attributes();
  if (attributes.is_packed) text += "packed ";
  if (attributes.pack != 0) AppendNumber("packed(", attributes.pack, ") ", text);
  if (attributes.alignment != 0) AppendNumber("aligned(", attributes.alignment, ") ", text);
  text += type.form() == CType::Form::kUnion ? "union {" : "{";
  const char* separator = "";
  for (const CType& member : type.members())
    AppendType(member, text += std::exchange(separator, ", "));
  text += '}';
}

void AppendType(const CType& type, std::string& text) {
  if (type.is_unnamed() && type.bit_width() != 0) text += "unnamed ";
  if (!type.is_aggregate()) {
    text += type.is_void() ? "void" : Name(type.scalar());
  } else if (type.form() == CType::Form::kArray) {
    std::string counts;
    const CType* element = &type;
    for (; element->form() == CType::Form::kArray; element = element->members().data()) {
      AppendNumber("[", element->count(), "]", counts);
    }
    AppendType(*element, text);
    text += counts;
  } else if (type.has_elements()) {
    const bool is_vector = type.form() == CType::Form::kVector;
    AppendType(type.members()[0], text += is_vector ? "vector " : "complex ");
    if (is_vector) AppendNumber("[", type.count(), "]", text);
  } else {
    AppendRecord(type, text);
  }
  if (type.is_bit_field()) AppendNumber(":", type.bit_width(), "", text);
  if (type.given_alignment() != 0) AppendNumber(" aligned(", type.given_alignment(), ")", text);
}

}  // namespace

std::string_view Name(CScalar scalar) {
  return scalar <= CScalar::kReference ? RowOf(scalar).name : "unknown";
}

Result<CType> CType::Parse(std::string_view text) { return CParser(text, 1).WholeType(); }

Result<CSignature> CSignature::Parse(std::string_view text, size_t column) {
  return CParser(text, column).WholeSignature();
}

std::string ToString(const CType& type) {
  std::string text;
  AppendType(type, text);
  return text;
}

std::string ToString(const CSignature& signature) {
  std::string text = "(";
  const char* separator = "";
  for (size_t i = 0; i <= signature.arguments.size(); ++i) {
    if (i == signature.thread_position)
      text.append(std::exchange(separator, ", ")).append("thread");
    if (i == signature.fixed_count) text.append(std::exchange(separator, ", ")).append("...");
    if (i == signature.arguments.size()) break;
    AppendType(signature.arguments[i], text += std::exchange(separator, ", "));
  }
  text += ')';
  if (!signature.result.is_void()) AppendType(signature.result, text += " -> ");
  return text;
}

}  // namespace gangway
