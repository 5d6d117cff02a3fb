// "Resolving Native Method Names", in chapter 2 of the JNI specification.
#include "descriptor.h"

#include "text.h"

namespace gangway {
namespace {

void AppendCodeUnit(uint32_t unit, std::string& out) {
  out += "_0";
  for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[(unit >> shift) & 15];
}

void AppendEscaped(std::string_view text, std::string& out) {
  while (!text.empty()) {
    const uint32_t c = TakeCodePoint(text);
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) {
      out += static_cast<char>(c);
    } else if (c == '/') {
      out += '_';
    } else if (c == '_' || c == ';' || c == '[') {
      out += c == '_' ? "_1" : c == ';' ? "_2" : "_3";
    } else if (c < 0x10000) {
      AppendCodeUnit(c, out);
    } else {
      AppendCodeUnit(0xd800 + ((c - 0x10000) >> 10), out);
      AppendCodeUnit(0xdc00 + (c & 0x3ff), out);
    }
  }
}

// A class name may hold ')', so the parameters end at the first one outside a name.
std::string_view ParameterText(std::string_view descriptor) {
  bool in_class_name = false;
  for (size_t i = 1; i < descriptor.size(); ++i) {
    if (!in_class_name && descriptor[i] == ')') return descriptor.substr(1, i - 1);
    in_class_name = in_class_name ? descriptor[i] != ';' : descriptor[i] == 'L';
  }
  return {};
}

// Since Java SE 16, such text has no symbol: the digit and the underscore before it would read as
// an escape, and `a/1b` would get the native of `a_b`. An underscore also comes before the whole
// text.
bool HasDigitLikeAnEscape(std::string_view text) {
  char previous = '/';
  for (const char c : text) {
    if (previous == '/' && c >= '0' && c <= '3') return true;
    previous = c;
  }
  return false;
}

}  // namespace

std::string JniOverloadSuffix(std::string_view descriptor) {
  std::string suffix = "__";
  AppendEscaped(ParameterText(descriptor), suffix);
  return suffix;
}

std::string JniShortName(const Method& method) {
  if (HasDigitLikeAnEscape(method.class_name) || HasDigitLikeAnEscape(method.name)) return {};
  const bool passes_arrays =
      method.modifiers.kind == Kind::kCritical && method.descriptor.find('[') != std::string::npos;
  std::string name(passes_arrays ? kCriticalPrefix : kJniPrefix);
  AppendEscaped(method.class_name, name);
  name += '_';
  AppendEscaped(method.name, name);
  return name;
}

std::string JniLongName(const Method& method) {
  const std::string name = JniShortName(method);
  if (name.empty() || HasDigitLikeAnEscape(ParameterText(method.descriptor))) return {};
  return name + JniOverloadSuffix(method.descriptor);
}

std::vector<std::string> JniSymbols(const Method& method, std::string_view prefix) {
  std::vector<std::string> symbols;
  for (std::string symbol : {JniShortName(method), JniLongName(method)}) {
    if (!symbol.empty()) symbols.push_back(symbol.replace(0, symbol.find('_') + 1, prefix));
  }
  return symbols;
}

}  // namespace gangway
