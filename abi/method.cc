#include <gangway/c_function.h>
#include <gangway/method.h>

#include "text.h"

namespace gangway {
namespace {

std::string ModifierWords(const Modifiers& modifiers, char separator) {
  std::string words;
  auto add = [&](std::string_view word) { words.append(word).push_back(separator); };
  if (modifiers.is_static) add("static");
  if (modifiers.is_synchronized) add("synchronized");
  if (modifiers.kind != Kind::kNormal) add(Name(modifiers.kind));
  if (modifiers.captures_errno) add("errno");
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

std::string CFunctionLine(const Method& method) {
  Modifiers modifiers = method.modifiers;
  modifiers.is_static = false;
  std::string line = (modifiers.is_upcall ? "upcall " : "c ") + ModifierWords(modifiers, ' ');
  AppendListText(method.name, /*is_name=*/true, line);
  return line + OneLine(method.descriptor);
}

const char* BrokenCriticalRule(const Shape& shape) {
  if (!shape.modifiers().is_static) return "a critical method must be static";
  if (shape.modifiers().is_synchronized) return "a critical method cannot be synchronized";
  if (shape.root_count() != 0) return "a critical method cannot take a reference or an array";
  if (shape.signature().result() == Type::kReference) {
    return "a critical method cannot return a reference or an array";
  }
  return nullptr;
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

std::string ToString(const Method& method) {
  if (IsCFunction(method)) return CFunctionLine(method);
  std::string line = ModifierWords(method.modifiers, ' ');
  AppendListText(method.class_name, /*is_name=*/true, line);
  line += '.';
  AppendListText(method.name, /*is_name=*/true, line);
  AppendListText(method.descriptor, /*is_name=*/false, line);
  return line;
}

Result<Shape> Shape::Of(std::string_view descriptor, Modifiers modifiers) {
  const Result<Signature> signature = Signature::Parse(descriptor);
  if (!signature) return signature.error();
  if (!modifiers.is_static && signature->slots() == kMaxArgumentSlots) {
    return Error{"descriptor " + Quoted(descriptor) +
                 " takes more than 255 argument slots with its receiver"};
  }
  const Shape shape(*signature, modifiers);
  if (modifiers.kind > Kind::kCritical) return Error{"a method is normal, fast or critical"};
  if (modifiers.is_upcall) return Error{"only a C function can be an upcall"};
  if (modifiers.kind == Kind::kCritical) {
    if (const char* rule = BrokenCriticalRule(shape)) return Error{rule};
  }
  return shape;
}

int Shape::root_count() const {
  const auto references = std::ranges::count(signature_.parameters(), Type::kReference);
  return static_cast<int>(references) + (modifiers_.is_static ? 0 : 1);
}

std::string Name(const Shape& shape) {
  std::string name = ModifierWords(shape.modifiers(), '_');
  name += static_cast<char>(shape.signature().result());
  if (!shape.signature().parameters().empty()) name += '_';
  for (const Type type : shape.signature().parameters()) name += static_cast<char>(type);
  return name;
}

}  // namespace gangway
