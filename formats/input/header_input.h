// What a C header declares, as formats/c_header reads it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/method.h>

namespace gangway {

// A function, or an upcall for the typedef of one.
struct HeaderFunction {
  Method method;        // With its name in C. Its descriptor means nothing if there is a refusal.
  std::string symbol;   // That name, unless an asm label gives another.
  std::string refusal;  // Why it cannot be expressed, such as "a bit-field", or empty.
  std::string file;
  uint32_t line = 0;
  bool is_own = false;  // Of the header's library, and not of one that it only uses.
};

struct HeaderContents {
  std::vector<HeaderFunction> functions;
  std::vector<std::string> files;  // All that were read.
};

using HeaderReader = std::function<Result<HeaderContents>(const std::string& input)>;

// `<zlib.h>`, which is looked for as #include would.
inline bool IsSearchedHeader(std::string_view input) {
  return input.starts_with('<') && input.ends_with(".h>");
}

inline bool IsHeader(std::string_view input) {
  return input.ends_with(".h") || IsSearchedHeader(input);
}

}  // namespace gangway
