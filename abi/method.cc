// Methods and shapes as text.
#include <gangway/method.h>

#include <algorithm>

#include "text.h"

namespace gangway {
namespace {

std::string ModifierWords(Form form, const Modifiers& modifiers, char separator) {
  std::string words;
  auto add = [&](std::string_view word) { words.append(word).push_back(separator); };
  if (form != Form::kMethod) add(form == Form::kUpcall ? "upcall" : "c");
  if (form == Form::kMethod && modifiers.is_static) add("static");
  if (modifiers.is_synchronized) add("synchronized");
  if (modifiers.kind != Kind::kNormal) add(Name(modifiers.kind));
  if (modifiers.captures_errno) add("errno");
  if (modifiers.convention != CConvention::kDefault) add(Name(modifiers.convention));
  return words;
}

// Class files allow names that would not read back from a list. Such characters become \uXXXX.
void AppendListText(std::string_view text, bool is_name, std::string& line) {
  auto is_plain = [&](char c) {
    return c > ' ' && c <= '~' && c != '\\' && (is_name ? !IsListPunctuation(c) : c != '#');
  };
  if (std::ranges::all_of(text, is_plain)) {
    line += text;
    return;
  }
  while (!text.empty()) {
    const std::string_view before = text;
    const uint32_t c = TakeCodePoint(text);
    if (c < 0x80 ? !is_plain(before.front()) : IsBlank(c) || IsInvisible(c)) {
      line += "\\u";
      for (int shift = 12; shift >= 0; shift -= 4) line += "0123456789abcdef"[(c >> shift) & 15];
    } else {
      line += before.substr(0, before.size() - text.size());
    }
  }
}

}  // namespace

std::string_view Name(Kind kind) {
  switch (kind) {
    case Kind::kNormal: return "normal";
    case Kind::kFast: return "fast";
    case Kind::kCritical: return "critical";
  }
  return "unknown";
}

std::string_view Name(CConvention convention) {
  switch (convention) {
    case CConvention::kDefault: return "";
    case CConvention::kMsAbi: return "ms_abi";
    case CConvention::kSysvAbi: return "sysv_abi";
    case CConvention::kAapcs: return "aapcs";
  }
  return "unknown";
}

std::string ToString(const Method& method) {
  std::string line = ModifierWords(method.form(), method.modifiers, ' ');
  if (method.form() != Form::kMethod) {
    AppendListText(method.name, /*is_name=*/true, line);
    return line + OneLine(method.descriptor);
  }
  AppendListText(method.class_name, /*is_name=*/true, line);
  line += '.';
  AppendListText(method.name, /*is_name=*/true, line);
  AppendListText(method.descriptor, /*is_name=*/false, line);
  return line;
}

std::string Name(const Shape& shape) {
  return ModifierWords(shape.form(), shape.modifiers(), '_') + shape.type_words();
}

}  // namespace gangway
