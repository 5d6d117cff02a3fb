#include "list_line.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include <utf8cpp/utf8/core.h>

#include "errors.h"
#include "text.h"

namespace gangway {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kCExample = "as in 'c div(i32, i32) -> {i32, i32}'";

// They come along when a declaration is copied from Java, and change nothing about a stub.
constexpr std::array<std::string_view, 6> kIdleModifiers = {"native",  "public", "protected",
                                                            "private", "final",  "strictfp"};

std::string_view Trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::string_view UnlessBlank(std::string_view line) { return Trim(line).empty() ? "" : line; }

std::optional<Kind> KindOf(std::string_view word) {
  if (word == "fast" || word == "@fastnative" ||
      word == "@dalvik.annotation.optimization.fastnative") {
    return Kind::kFast;
  }
  if (word == "critical" || word == "@criticalnative" ||
      word == "@dalvik.annotation.optimization.criticalnative") {
    return Kind::kCritical;
  }
  if (word == "normal") return Kind::kNormal;
  return std::nullopt;
}

std::optional<CConvention> ConventionNamed(std::string_view word) {
  using enum CConvention;
  for (const CConvention convention : {kMsAbi, kSysvAbi, kAapcs}) {
    if (word == Name(convention)) return convention;
  }
  return std::nullopt;
}

std::string_view TakeWord(std::string_view& words) {
  words = Trim(words);
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(word.size());
  return word;
}

// A class named `c` comes with a dot and a method, so it is never such a word.
bool HasCWord(std::string_view words) {
  for (std::string word; !(word = LowerCase(TakeWord(words))).empty();) {
    if (word == "c" || word == "upcall") return true;
  }
  return false;
}

// A list's line has a name, and a shape's text has none.
enum class Naming : uint8_t { kNamed, kUnnamed };

Error UnknownModifier(std::string_view typed, bool is_c, Naming naming) {
  std::string remedy = is_c ? "fast, critical, errno, ms_abi, sysv_abi or aapcs"
                            : "static, synchronized, fast, critical or errno";
  if (naming == Naming::kUnnamed) {
    remedy += ", and no name";
  } else {
    remedy += is_c ? ", then the name and its signature, " : ", then class.name and a descriptor, ";
    remedy += is_c ? kCExample : kLineExample;
  }
  return {"unknown modifier " + Quoted(typed) + ": use " + remedy};
}

Result<Modifiers> ParseModifiers(std::string_view words, bool is_c, Naming naming) {
  Modifiers modifiers;
  std::optional<Kind> kind;
  for (std::string_view typed; !(typed = TakeWord(words)).empty();) {
    const std::string word = LowerCase(typed);
    if (word == "upcall") {
      modifiers.is_upcall = true;
    } else if (word == "static" && !is_c) {
      modifiers.is_static = true;
    } else if (word == "synchronized") {
      modifiers.is_synchronized = true;
    } else if (word == "errno") {
      modifiers.captures_errno = true;
    } else if (const std::optional<CConvention> convention = ConventionNamed(word)) {
      if (modifiers.convention != CConvention::kDefault) return Error{"a call has one convention"};
      modifiers.convention = *convention;
    } else if (const std::optional<Kind> named = KindOf(word)) {
      if (kind && kind != named) {
        return Error{"a method cannot be both " + std::string(Name(*kind)) + " and " +
                     std::string(Name(*named))};
      }
      kind = named;
    } else if (is_c ? word != "c" : std::ranges::count(kIdleModifiers, word) == 0) {
      return UnknownModifier(typed, is_c, naming);
    }
  }
  modifiers.kind = kind.value_or(Kind::kNormal);
  return modifiers;
}

// Drops the spaces between types, and turns the dots of class names into slashes.
Result<std::string> CanonicalDescriptor(std::string_view typed) {
  std::string descriptor;
  descriptor.reserve(typed.size());
  bool in_class_name = false;
  for (const char c : typed) {
    if (c == ' ' && in_class_name) {
      return Error{"malformed descriptor " + Quoted(typed) +
                   ": a class name has a space in it, or no closing ';'"};
    }
    if (c != ' ') descriptor += in_class_name && c == '.' ? '/' : c;
    in_class_name = in_class_name ? c != ';' : c == 'L';
  }
  return descriptor;
}

// Counts characters, from 1.
size_t ColumnOf(std::string_view line, size_t offset) {
  return 1 +
         std::ranges::count_if(line.substr(0, offset), [](char c) { return (c & 0xc0) != 0x80; });
}

// What a line says besides its name: `words`, and the signature from its first parenthesis on.
struct Declaration {
  Shape shape;
  std::string descriptor;  // Only of a method, as its shape has no class names.
};

Result<Declaration> ParseMethod(const Modifiers& modifiers, std::string_view typed) {
  Result<std::string> descriptor = CanonicalDescriptor(Trim(typed));
  if (descriptor && typed.find('\\') != typed.npos) descriptor = DecodeEscapes(*descriptor);
  if (!descriptor) return descriptor.error();
  Result<Shape> shape = Shape::Of(*descriptor, modifiers);
  if (!shape) return shape.error();
  return Declaration{*std::move(shape), *std::move(descriptor)};
}

Result<Declaration> ParseDeclaration(std::string_view line, std::string_view words, bool is_c,
                                     Naming naming) {
  const size_t open = line.find('(');
  if (open == line.npos && is_c) {
    return Error{"column " + std::to_string(ColumnOf(line, line.find_last_not_of(' ') + 1)) +
                 ": expected a signature in parentheses, " + std::string(kCExample)};
  }
  if (open == line.npos) {
    return Error{Quoted(Trim(line)) + " has no descriptor: write class.name and a descriptor, " +
                 std::string(kLineExample) + " ('#' and '//' start a comment)"};
  }
  const Result<Modifiers> modifiers = ParseModifiers(words, is_c, naming);
  if (!modifiers) return modifiers.error();
  if (!is_c) return ParseMethod(*modifiers, line.substr(open));
  const size_t column = ColumnOf(line, open);
  Result<CSignature> signature = CSignature::Parse(Trim(line.substr(open)), column);
  if (!signature) return signature.error();
  Result<Shape> shape = Shape::Of(*std::move(signature), *modifiers);
  if (!shape) return ErrorIn("column " + std::to_string(column), shape.error());
  return Declaration{*std::move(shape)};
}

Status DecodeEscapesIn(std::string& text) {
  if (text.find('\\') == text.npos) return {};
  Result<std::string> decoded = DecodeEscapes(text);
  if (!decoded) return decoded.error();
  text = *std::move(decoded);
  return {};
}

Status ParseName(std::string_view typed, bool is_c, Method& method) {
  const size_t dot = is_c ? typed.npos : typed.rfind('.');
  method.name = typed.substr(dot + 1);
  if (is_c) return DecodeEscapesIn(method.name);
  if (dot == typed.npos || std::ranges::any_of(typed, IsListPunctuation)) {
    return Error{"expected class.name before the descriptor, " + std::string(kLineExample) +
                 ", and found " + Quoted(typed) + " (a C function's line starts with 'c')"};
  }
  if (dot == 0) return Error{"the class name is empty"};
  method.class_name = typed.substr(0, dot);
  std::ranges::replace(method.class_name, '.', '/');
  const Status decoded = DecodeEscapesIn(method.class_name);
  return decoded ? DecodeEscapesIn(method.name) : decoded;
}

}  // namespace

std::string_view TakeLine(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

Result<std::string_view> CleanLine(std::string_view line, std::string& storage) {
  // Joining files leaves their marks at the start of a line.
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  line = line.substr(0, std::min(line.find('#'), line.find("//")));
  if (std::ranges::all_of(line, [](char c) { return c >= ' ' && c <= '~'; }))
    return UnlessBlank(line);

  if (!utf8::is_valid(line.begin(), line.end())) {
    return Error{"the line is not UTF-8: save the list as UTF-8"};
  }
  storage.clear();
  while (!line.empty()) {
    const std::string_view before = line;
    const uint32_t c = TakeCodePoint(line);
    if (IsBlank(c)) {
      storage += ' ';
    } else if (IsInvisible(c)) {
      std::array<char, 9> hex{};
      std::snprintf(hex.data(), hex.size(), "%04X", c);
      return Error{std::string("the line has the invisible character U+") + hex.data() +
                   ": delete it, or write \\u" + hex.data() + " if it is part of a name"};
    } else {
      storage += before.substr(0, before.size() - line.size());
    }
  }
  return UnlessBlank(storage);
}

Result<std::string_view> CleanOnlyLine(std::string_view text, std::string& storage) {
  const std::string_view first = TakeLine(text);
  if (text.find_first_not_of(" \t\r\n") != text.npos) {
    return Error{"expected one method, and found several lines"};
  }
  Result<std::string_view> clean = CleanLine(first, storage);
  if (clean && clean->empty()) return Error{"expected a method, " + std::string(kLineExample)};
  return clean;
}

Result<Method> ParseCleanLine(std::string_view line) {
  const size_t open = line.find('(');
  std::string_view head = Trim(line.substr(0, open));
  if (head.ends_with(':')) head = Trim(head.substr(0, head.size() - 1));
  const std::string_view name = head.substr(head.rfind(' ') + 1);
  const std::string_view words = head.substr(0, head.size() - name.size());
  const bool is_c = HasCWord(words);
  Method method;
  const Status named = ParseName(name, is_c, method);
  Result<Declaration> declared = ParseDeclaration(line, words, is_c, Naming::kNamed);
  // A fault in the name explains one in the descriptor, but not one in the words before it.
  if (!named && open != line.npos && ParseModifiers(words, is_c, Naming::kNamed))
    return named.error();
  if (!declared) return declared.error();
  method.modifiers = declared->shape.modifiers();
  method.descriptor =
      is_c ? ToString(declared->shape.signature()) : std::move(declared->descriptor);
  return method;
}

Result<Shape> Shape::Parse(std::string_view line) {
  std::string storage;
  const Result<std::string_view> clean = CleanOnlyLine(line, storage);
  if (!clean) return clean.error();
  const std::string_view words = clean->substr(0, clean->find('('));
  Result<Declaration> declared = ParseDeclaration(*clean, words, HasCWord(words), Naming::kUnnamed);
  if (!declared && words.empty() && CSignature::Parse(*clean)) {
    return Error{Quoted(*clean) + " is a C signature, so start it with 'c' or 'upcall'"};
  }
  if (!declared) return declared.error();
  return std::move(declared->shape);
}

}  // namespace gangway
