// What a C header declares, as formats/c_header reads it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <gangway/method.h>

#include "text.h"

namespace gangway {

// A type with what a row leaves out. docs/json.md has the meanings.
struct DeclaredType {
  enum class Kind : uint8_t { kOther, kVoid, kValue, kPointer, kArray, kRecord, kEnum, kFunction };

  Kind kind = Kind::kOther;
  std::string spelling;  // As the header has it.
  std::string listed;    // As a list has it, for a value or an enum.
  std::string name;      // Of a record, an enum or a function's upcall.
  bool is_const = false;
  std::optional<int64_t> count;     // Of an array's elements.
  std::vector<DeclaredType> inner;  // What a pointer points to, or an array's element.
  int64_t alignment = 0;            // If a typedef changes it.
};

// A parameter or a field.
struct DeclaredPart {
  std::string name;
  DeclaredType type;
  int64_t bit_offset = 0;
  std::optional<int> bit_width;
};

struct DeclaredRecord {
  bool is_union = false;
  bool is_own = false;
  int64_t size = -1;  // Negative if the type is incomplete.
  int64_t alignment = 0;
  bool has_fields = false;  // Not if it is past the limits of a type.
  std::vector<DeclaredPart> fields;
  std::string doubt;  // Why its layout may not be the library's. Only on request.
};

using DeclaredValue = std::variant<int64_t, uint64_t, double, std::string>;

struct DeclaredEnum {
  bool is_own = false;
  std::string listed;
  std::vector<std::pair<std::string, DeclaredValue>> values;
};

// A function, an upcall for a function's type, or a call through a pointer of such a type.
struct HeaderFunction {
  enum class Address : uint8_t { kSymbol, kWrapper, kFromRuntime };
  // What becomes of a line of a list for it.
  enum class Listing : uint8_t { kChecked, kUnchecked, kRefused };

  Method method;       // With its name in C. It has a descriptor if a line for it is checked.
  std::string symbol;  // Its row's name: that one, unless an asm label gives another.
  std::string owner;   // The declaration that its name is made from, if C has none for it.
  std::vector<std::string> macros;  // Those that stand for it, or for its owner.
  std::string refusal;              // Why it has no row, such as "no prototype", or empty.
  Listing listing = Listing::kChecked;
  Address address = Address::kSymbol;
  std::string before_wrapper, after_wrapper;  // The C on either side of a wrapper's name.
  std::string file;
  uint32_t line = 0;
  bool is_own = false;  // Of the header's library, and not of one that it only uses.
  DeclaredType result;
  std::vector<DeclaredPart> parameters;
};

struct HeaderContents {
  std::string input;
  Target target = kUnsetTarget;
  std::vector<HeaderFunction> functions;
  std::map<std::string, DeclaredRecord> records;
  std::map<std::string, DeclaredEnum> enums;
  std::map<std::string, DeclaredValue> constants;  // Only on request.
  std::set<std::string> macros;
  std::vector<std::string> files;  // All that were read.
};

struct HeaderReader {
  std::function<Result<HeaderContents>(const std::string& input)> read;
  // Optional. It sees each row as the patterns have made it, and an error leaves the row out.
  std::function<Status(const Method& row, const HeaderFunction&)> check;
};

// `<zlib.h>`, which is looked for as #include would.
inline bool IsSearchedHeader(std::string_view input) {
  return input.starts_with('<') && input.ends_with('>');
}

inline bool IsCppHeader(std::string_view input) {
  if (IsSearchedHeader(input)) input.remove_suffix(1);
  const std::string name = LowerCase(input);
  return name.ends_with(".hpp") || name.ends_with(".hh") || name.ends_with(".hxx") ||
         name.ends_with(".h++");
}

inline bool IsHeader(std::string_view input) {
  const std::string name = LowerCase(input);
  return name.ends_with(IsSearchedHeader(input) ? ".h>" : ".h") || IsCppHeader(input);
}

}  // namespace gangway
