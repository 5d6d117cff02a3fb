#include "parser_properties.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include <gangway/c_function.h>

#include "class_file.h"
#include "descriptor.h"
#include "dex_file.h"
#include "method_list.h"
#include "placement.h"
#include "text.h"

namespace gangway {
namespace {

void CheckReadsBack(const Method& method, Verdict& verdict) {
  const std::string line = ToString(method);
  const Result<Method> again = ParseMethodLine(line);
  if (!again || *again != method) verdict.broken_property = "does not read back: " + line;
}

void CheckMethods(const ClassInfo& info, Verdict& verdict) {
  for (const MemberInfo& member : info.methods) {
    const Method method{info.name, member.name, member.descriptor};
    if (!info.name.empty() && CheckMethod(method)) CheckReadsBack(method, verdict);
  }
}

// Takes a field type from the front, and returns its letter, or 0.
char TakeType(std::string_view& text) {
  const size_t dimensions = text.find_first_not_of('[');
  if (dimensions > 255) return 0;
  const char letter = text[dimensions];
  text.remove_prefix(dimensions + 1);
  if (letter == 'L') {
    const size_t end = text.find(';');
    if (end == text.npos) return 0;
    const std::string name = "/" + std::string(text.substr(0, end)) + "/";
    if (name.find("//") != name.npos || name.find_first_of(".[\0", 0, 3) != name.npos) return 0;
    text.remove_prefix(end + 1);
  } else if (std::string_view("ZBCSIJFD").find(letter) == text.npos) {
    return 0;
  }
  return dimensions == 0 ? letter : 'L';
}

// A letter for each parameter, and then one for the result.
std::optional<std::string> Letters(std::string_view text) {
  if (!text.starts_with('(')) return std::nullopt;
  text.remove_prefix(1);
  std::string letters;
  while (!text.starts_with(')')) {
    letters += TakeType(text);
    if (letters.back() == 0) return std::nullopt;
  }
  const size_t wide = std::ranges::count(letters, 'J') + std::ranges::count(letters, 'D');
  if (letters.size() + wide > 255) return std::nullopt;
  text.remove_prefix(1);
  if (text == "V") return letters + 'V';
  letters += TakeType(text);
  if (letters.back() == 0 || !text.empty()) return std::nullopt;
  return letters;
}

// Each member is aligned and inside the whole, and only a union's overlap.
bool IsLaidOutSoundly(const CType& type, Target target) {
  const size_t size = type.SizeOn(target);
  if (size > kMaxCBytes || size % type.AlignmentOn(target) != 0) return false;
  if (type.has_elements()) return IsLaidOutSoundly(type.members()[0], target);
  const std::vector<size_t> offsets = type.BitOffsetsOn(target);
  const bool is_packed = type.attributes().is_packed || type.attributes().pack != 0;
  size_t end = 0;
  for (size_t i = 0; i < offsets.size(); ++i) {
    const CType& member = type.members()[i];
    if (type.form() != CType::Form::kUnion && offsets[i] < end) return false;
    const size_t given = member.given_alignment();
    const size_t alignment = 8 * (given != 0 ? given : member.AlignmentOn(target));
    if (!is_packed && !member.is_bit_field() && offsets[i] % alignment != 0) return false;
    end = offsets[i] + (member.is_bit_field() ? member.bit_width() : 8 * member.SizeOn(target));
    if (end > 8 * size || !IsLaidOutSoundly(member, target)) return false;
  }
  return true;
}

// The characters of a text in order of their values, without what the canonical form may drop. It
// may also reorder attributes.
std::string Squeezed(std::string_view text) {
  std::string squeezed;
  while (!text.empty()) {
    if (const uint32_t c = TakeCodePoint(text); !IsBlank(c)) AppendCodePoint(c, squeezed);
  }
  if (squeezed.ends_with("->void")) squeezed.resize(squeezed.size() - 6);
  for (size_t at = 0; (at = squeezed.find("unnamed")) != squeezed.npos;) squeezed.erase(at, 7);
  std::ranges::sort(squeezed);
  return squeezed;
}

}  // namespace

Verdict Refusal(const std::string& message) {
  const bool has_control = std::ranges::any_of(message, [](uint8_t c) { return c < ' '; });
  return {false, message.empty() || has_control ? "not one line: '" + message + "'" : ""};
}

Verdict CheckClassFile(std::string_view bytes) {
  const Result<ClassInfo> info = ParseClassFile(bytes);
  if (!info) return Refusal(info.error().message);
  Verdict verdict{true};
  CheckMethods(*info, verdict);
  return verdict;
}

Verdict CheckDexFile(std::string_view bytes) {
  Verdict verdict{true};
  const Status status = ParseDexFile(bytes, [&](const ClassInfo& info) {
    CheckMethods(info, verdict);
    return Status();
  });
  return status || !verdict.broken_property.empty() ? verdict : Refusal(status.error().message);
}

Verdict CheckList(std::string_view bytes) {
  Verdict verdict{true};
  const Status status = ParseMethodList(bytes, "list", [&](const Method& method, uint32_t) {
    CheckReadsBack(method, verdict);
    return Status();
  });
  return status || !verdict.broken_property.empty() ? verdict : Refusal(status.error().message);
}

Verdict CheckDescriptor(std::string_view bytes) {
  const Result<CSignature> signature = ParseDescriptor(bytes, /*has_receiver=*/false);
  const std::optional<std::string> expected = Letters(bytes);
  if (!signature) {
    return expected ? Verdict{false, "refused: " + signature.error().message}
                    : Refusal(signature.error().message);
  }
  std::string letters;
  for (const CType& type : signature->arguments) letters += static_cast<char>(JavaType(type));
  letters += static_cast<char>(JavaType(signature->result));
  if (letters != expected) return {true, "misread as " + letters};

  const std::string symbol = JniLongName({"a/B", "f", std::string(bytes)});
  const bool is_identifier =
      std::ranges::all_of(symbol, [](uint8_t c) { return c == '_' || std::isalnum(c) != 0; });
  return {true, is_identifier ? "" : "not a C identifier: " + symbol};
}

Verdict CheckCSignature(std::string_view bytes) {
  const Result<CSignature> signature = CSignature::Parse(bytes);
  if (!signature) {
    const std::string& message = signature.error().message;
    return message.starts_with("column ") ? Refusal(message)
                                          : Verdict{false, "no column: " + message};
  }
  const std::string text = ToString(*signature);
  const Result<CSignature> again = CSignature::Parse(text);
  if (!again || *again != *signature || Squeezed(text) != Squeezed(bytes)) {
    return {true, "misread as " + text};
  }
  for (const Target target : kTargets) {
    auto is_sound = [&](const CType& type) {
      return !type.CheckOn(target) || IsLaidOutSoundly(type, target);
    };
    if (!is_sound(signature->result) || !std::ranges::all_of(signature->arguments, is_sound)) {
      return {true, "laid out wrongly: " + text};
    }
  }
  const Result<Shape> shape = Shape::Of(*signature);
  if (!shape) return Refusal(shape.error().message);
  for (const Target target : kTargets) {
    if (shape->CheckOn(target)) Placement::Of(*shape, target);
  }
  Verdict verdict{true};
  CheckReadsBack({"", "f", text}, verdict);
  return verdict;
}

int Fuzz(Verdict (*check)(std::string_view), const uint8_t* data, size_t size) {
  const Verdict verdict = check({reinterpret_cast<const char*>(data), size});
  if (verdict.broken_property.empty()) return 0;
  std::fprintf(stderr, "%s\n", verdict.broken_property.c_str());
  std::abort();
}

}  // namespace gangway
