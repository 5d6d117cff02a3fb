#include "method_list.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include <gangway/c_function.h>
#include <utf8cpp/utf8/core.h>

#include "errors.h"
#include "java_text.h"
#include "method_rules.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kExample = "as in 'static java/lang/Math.sin(D)D'";
constexpr std::string_view kCExample = "as in 'c div(i32, i32) -> {i32, i32}'";

// They come along when a declaration is copied from Java, and change nothing about a stub.
constexpr std::array<std::string_view, 6> kIdleModifiers = {"native",  "public", "protected",
                                                            "private", "final",  "strictfp"};

std::string_view Trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// Returns the line without its comment, and with every blank as a space. Only a line with more
// than printable ASCII is copied, into `storage`.
Result<std::string_view> Clean(std::string_view line, std::string& storage) {
  // Joining files leaves their marks at the start of a line.
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  line = line.substr(0, std::min(line.find('#'), line.find("//")));
  if (std::ranges::all_of(line, [](char c) { return c >= ' ' && c <= '~'; })) return line;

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
  return std::string_view(storage);
}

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

Error UnknownModifier(std::string_view typed, bool is_c) {
  const std::string remedy =
      is_c ? "fast, critical or errno, then the name and its signature, " + std::string(kCExample)
           : "static, synchronized, fast, critical or errno, then class.name and a descriptor, " +
                 std::string(kExample);
  return {"unknown modifier " + Quoted(typed) + ": use " + remedy};
}

Result<Modifiers> ParseModifiers(std::string_view words, bool is_c) {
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
    } else if (const std::optional<Kind> named = KindOf(word)) {
      if (kind && kind != named) {
        return Error{"a method cannot be both " + std::string(Name(*kind)) + " and " +
                     std::string(Name(*named))};
      }
      kind = named;
    } else if (is_c ? word != "c" : std::ranges::count(kIdleModifiers, word) == 0) {
      return UnknownModifier(typed, is_c);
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

Status DecodeEscapesIn(Method& method) {
  for (std::string* text : {&method.class_name, &method.name, &method.descriptor}) {
    if (text->find('\\') == text->npos) continue;
    Result<std::string> decoded = DecodeEscapes(*text);
    if (!decoded) return decoded.error();
    *text = *std::move(decoded);
  }
  return {};
}

Result<Method> ParseJniMethod(std::string_view words, std::string_view full_name,
                              std::string_view typed_descriptor) {
  const Result<Modifiers> modifiers = ParseModifiers(words, /*is_c=*/false);
  if (!modifiers) return modifiers.error();

  const size_t dot = full_name.rfind('.');
  if (dot == full_name.npos || std::ranges::any_of(full_name, IsListPunctuation)) {
    return Error{"expected class.name before the descriptor, " + std::string(kExample) +
                 ", and found " + Quoted(full_name) + " (a C function's line starts with 'c')"};
  }
  Result<std::string> descriptor = CanonicalDescriptor(typed_descriptor);
  if (!descriptor) return descriptor.error();

  Method method{std::string(full_name.substr(0, dot)), std::string(full_name.substr(dot + 1)),
                *std::move(descriptor), *modifiers};
  std::ranges::replace(method.class_name, '.', '/');
  if (Status status = DecodeEscapesIn(method); !status) return status.error();
  if (method.class_name.empty()) return Error{"the class name is empty"};
  if (Status status = CheckMethod(method); !status) return status.error();
  return method;
}

// Counts characters, from 1.
size_t ColumnOf(std::string_view line, size_t offset) {
  return 1 +
         std::ranges::count_if(line.substr(0, offset), [](char c) { return (c & 0xc0) != 0x80; });
}

Result<Method> ParseCFunction(std::string_view words, std::string_view typed_name,
                              std::string_view typed_signature, size_t column) {
  const Result<Modifiers> modifiers = ParseModifiers(words, /*is_c=*/true);
  if (!modifiers) return modifiers.error();
  Result<std::string> name = DecodeEscapes(typed_name);
  if (!name) return name.error();
  Result<CSignature> signature = CSignature::Parse(typed_signature, column);
  if (!signature) return signature.error();

  Method function{"", *std::move(name), ToString(*signature), *modifiers};
  if (Status status = CheckNames(function); !status) return status.error();
  const Result<CShape> shape = CShape::Of(*std::move(signature), *modifiers);
  if (!shape) return ErrorIn("column " + std::to_string(column), shape.error());
  return function;
}

// Takes what Clean returns.
Result<Method> ParseCleanLine(std::string_view line) {
  const size_t open = std::min(line.find('('), line.size());
  std::string_view head = Trim(line.substr(0, open));
  if (head.ends_with(':')) head = Trim(head.substr(0, head.size() - 1));
  const std::string_view name = head.substr(head.rfind(' ') + 1);
  const std::string_view words = head.substr(0, head.size() - name.size());
  const std::string_view rest = Trim(line.substr(open));
  if (HasCWord(words)) {
    if (!rest.empty()) return ParseCFunction(words, name, rest, ColumnOf(line, open));
    return Error{"column " + std::to_string(ColumnOf(line, line.find_last_not_of(' ') + 1)) +
                 ": expected a signature in parentheses, " + std::string(kCExample)};
  }
  if (!rest.empty()) return ParseJniMethod(words, name, rest);
  return Error{Quoted(Trim(line)) + " has no descriptor: write class.name and a descriptor, " +
               std::string(kExample) + " ('#' and '//' start a comment)"};
}

// A line ends in LF, CR LF or CR.
std::string_view TakeLine(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

}  // namespace

Result<Method> ParseMethodLine(std::string_view line) {
  const std::string_view first = TakeLine(line);
  if (line.find_first_not_of(" \t\r\n") != line.npos) {
    return Error{"expected one method, and found several lines"};
  }
  std::string storage;
  const Result<std::string_view> clean = Clean(first, storage);
  if (!clean) return clean.error();
  if (Trim(*clean).empty()) return Error{"expected a method, " + std::string(kExample)};
  return ParseCleanLine(*clean);
}

Status ParseMethodList(std::string_view bytes, std::string_view file_name,
                       const std::function<Status(Method, uint32_t line)>& visit) {
  std::string text_storage;
  Result<std::string_view> text = DecodeText(bytes, text_storage);
  if (!text) {
    return Error{OneLine(file_name) +
                 ": not a class file, a dex file, an archive or a list: " + text.error().message};
  }
  std::string line_storage;
  for (uint32_t number = 1; !text->empty(); ++number) {
    auto here = [&](const Error& error) {
      return ErrorIn(OneLine(file_name) + ":" + std::to_string(number), error);
    };
    const Result<std::string_view> line = Clean(TakeLine(*text), line_storage);
    if (!line) return here(line.error());
    if (Trim(*line).empty()) continue;
    Result<Method> method = ParseCleanLine(*line);
    if (!method) return here(method.error());
    if (Status status = visit(*std::move(method), number); !status) return here(status.error());
  }
  return {};
}

}  // namespace gangway
