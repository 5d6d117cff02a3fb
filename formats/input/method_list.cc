#include "method_list.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include <utf8cpp/utf8/core.h>

#include "errors.h"
#include "java_text.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kExample = "as in 'static java/lang/Math.sin(D)D'";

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
  if (std::ranges::all_of(line, [](char c) { return c >= ' ' && c <= '~'; })) return Trim(line);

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
  return Trim(storage);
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

Result<Modifiers> ParseModifiers(std::string_view words) {
  Modifiers modifiers;
  std::optional<Kind> kind;
  while (!(words = Trim(words)).empty()) {
    const std::string_view typed = words.substr(0, words.find(' '));
    words.remove_prefix(typed.size());
    const std::string word = LowerCase(typed);
    if (word == "static") {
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
    } else if (std::ranges::find(kIdleModifiers, word) == kIdleModifiers.end()) {
      return Error{"unknown modifier " + Quoted(typed) +
                   ": use static, synchronized, fast, critical or errno, then class.name and a "
                   "descriptor, " +
                   std::string(kExample)};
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

// Takes what Clean returns.
Result<Method> ParseCleanLine(std::string_view line) {
  const size_t open = line.find('(');
  if (open == line.npos) {
    return Error{Quoted(line) + " has no descriptor: write class.name and a descriptor, " +
                 std::string(kExample) + " ('#' and '//' start a comment)"};
  }
  std::string_view head = Trim(line.substr(0, open));
  if (head.ends_with(':')) head = Trim(head.substr(0, head.size() - 1));
  const std::string_view full_name = head.substr(head.rfind(' ') + 1);
  const Result<Modifiers> modifiers =
      ParseModifiers(head.substr(0, head.size() - full_name.size()));
  if (!modifiers) return modifiers.error();

  const size_t dot = full_name.rfind('.');
  if (dot == full_name.npos || std::ranges::any_of(full_name, IsListPunctuation)) {
    return Error{"expected class.name before the descriptor, " + std::string(kExample) +
                 ", and found " + Quoted(full_name)};
  }
  Result<std::string> descriptor = CanonicalDescriptor(line.substr(open));
  if (!descriptor) return descriptor.error();

  Method method{std::string(full_name.substr(0, dot)), std::string(full_name.substr(dot + 1)),
                *std::move(descriptor), *modifiers};
  std::ranges::replace(method.class_name, '.', '/');
  if (Status status = DecodeEscapesIn(method); !status) return status.error();
  if (Status status = CheckNames(method); !status) return status.error();
  if (const Result<Shape> shape = Shape::Of(method); !shape) return shape.error();
  return method;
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
  if (clean->empty()) return Error{"expected a method, " + std::string(kExample)};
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
    if (line->empty()) continue;
    Result<Method> method = ParseCleanLine(*line);
    if (!method) return here(method.error());
    if (Status status = visit(*std::move(method), number); !status) return here(status.error());
  }
  return {};
}

}  // namespace gangway
