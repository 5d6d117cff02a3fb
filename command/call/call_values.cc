#include "call_values.h"

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "errors.h"
#include "input_limits.h"
#include "subcommand.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

// Calls `use` with a zero of the scalar's type in this program.
auto WithHostType(CScalar scalar, const auto& use) {
  switch (scalar) {  // NOLINTBEGIN(bugprone-branch-clone): which types are equal varies.
    case CScalar::kBool: return use(false);
    case CScalar::kI8: return use(int8_t{});
    case CScalar::kU8: return use(uint8_t{});
    case CScalar::kI16: return use(int16_t{});
    case CScalar::kU16: return use(uint16_t{});
    case CScalar::kI32: return use(int32_t{});
    case CScalar::kU32: return use(uint32_t{});
    case CScalar::kI64: return use(int64_t{});
    case CScalar::kU64: return use(uint64_t{});
    case CScalar::kF32: return use(0.0F);
    case CScalar::kF64: return use(0.0);
    case CScalar::kIsize: return use(intptr_t{});
    case CScalar::kLong: return use(0L);
    case CScalar::kUlong: return use(0UL);
    case CScalar::kLongDouble: return use(0.0L);
    default: break;
  }  // NOLINTEND(bugprone-branch-clone)
  return use(uintptr_t{});
}

// As in Java, hexadecimal gives the bits, so 0xffffffff is the int -1.
template <std::integral T>
Result<T> ParseScalar(std::string_view word, std::string_view type) {
  T number = 0;
  std::make_unsigned_t<T> bits = 0;
  if (word.starts_with("0x") || word.starts_with("0X")) {
    if (ReadNumber(word.substr(2), bits, 16)) return static_cast<T>(bits);
  } else if (ReadNumber(word, number, 10)) {
    return number;
  }
  return Error{fmt::format("{} is not {}: give a whole number from {} to {}", Quoted(word), type,
                           +std::numeric_limits<T>::min(), +std::numeric_limits<T>::max())};
}

template <std::floating_point T>
Result<T> ParseScalar(std::string_view word, std::string_view type) {
  if (T number = 0; ReadNumber(word, number)) return number;
  return Error{fmt::format("{} is not {}: give a number in its range, such as 1.5, -2e-3 or NaN",
                           Quoted(word), type)};
}

template <>
Result<bool> ParseScalar<bool>(std::string_view word, std::string_view /*type*/) {
  const std::string lower = LowerCase(word);
  if (lower == "true" || lower == "false") return lower == "true";
  return Error{Quoted(word) + " is not a boolean: give true or false"};
}

}  // namespace

Status ReadScalar(CScalar scalar, std::string_view word, std::string_view type, void* to) {
  return WithHostType(scalar, [&]<typename T>(T /*zero*/) -> Status {
    const Result<T> value = ParseScalar<T>(word, type);
    if (!value) return value.error();
    std::memcpy(to, &*value, sizeof(T));
    return {};
  });
}

// The shortest text that reads back the same, with Java's names for what is not finite.
std::string ScalarText(CScalar scalar, const void* from) {
  if (scalar == CScalar::kBool) return *static_cast<const uint8_t*>(from) != 0 ? "true" : "false";
  return WithHostType(scalar, [&]<typename T>(T value) -> std::string {
    std::memcpy(&value, from, sizeof(T));
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(value)) return "NaN";
      if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
    } else if (scalar == CScalar::kPtr) {
      return value ? fmt::format("{:#x}", +value) : "null";
    }
    return fmt::format("{}", +value);
  });
}

Result<std::string> ReadArgumentFile(const std::string& path) {
  Result<InputFile> file = InputFile::Open(path);
  Result<std::string> bytes = file ? file->ReadRest(InputLimits().entry_size) : file.error();
  if (!bytes) return ErrorIn(Quoted(path), bytes.error());
  return bytes;
}

Status CheckArgumentCount(const Method& method, size_t wanted, size_t given) {
  if (given == wanted) return {};
  return Error{fmt::format("{} takes {} argument{}, not {}",
                           Quoted(method.name + method.descriptor), wanted, wanted == 1 ? "" : "s",
                           given)};
}

void PrintErrno(int number) {
  PrintMessage("errno " + std::to_string(number) + ": " + std::strerror(number));
}

}  // namespace gangway
