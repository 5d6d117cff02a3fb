#include "c_scalars.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>

#include "call_values.h"
#include "text.h"

namespace gangway {

#ifdef __SIZEOF_FLOAT128__
// glibc declares these only to gcc, and another C library lacks them.
[[gnu::weak]] __float128 ParseQuad(const char* text, char** end) __asm__("strtof128");
[[gnu::weak]] int PrintQuad(char* to, size_t size, const char* format,
                            __float128 value) __asm__("strfromf128");
#endif

namespace {

Error NotOfType(std::string_view word, const std::string& type, const char* remedy) {
  return {Quoted(word) + " is not " + type + ": give " + remedy};
}

template <typename T>
T Loaded(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// The first text that reads back as the same number, with as few digits as will do.
std::string ShortestText(auto print, auto reads_back) {
  int digits = 1;
  while (!reads_back(print(digits))) ++digits;
  return print(digits);
}

constexpr uint16_t kHalfInfinity = 0x7c00;

// To the nearest, or the even one of two. Past the range it gives an infinity.
uint16_t ToHalf(double number) {
  const int sign = std::signbit(number) ? 0x8000 : 0;
  if (!(std::abs(number) < 65520)) return sign | kHalfInfinity | (std::isnan(number) ? 0x200 : 0);
  const int exponent = std::max(std::ilogb(number), -14);
  const double significand = std::nearbyint(std::ldexp(std::abs(number), 10 - exponent));
  return sign | (((exponent + 14) << 10) + static_cast<int>(significand));
}

double FromHalf(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 0x3ff;
  const double finite =
      std::ldexp(fraction + (exponent != 0 ? 0x400 : 0), std::max(exponent, 1) - 25);
  const double magnitude = exponent != 31 ? finite : fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

Status ReadHalf(std::string_view word, const std::string& type, void* to) {
  double number = 0;
  if (Status read = ReadScalar(CScalar::kF64, word, type, &number); !read) return read;
  const uint16_t bits = ToHalf(number);
  if (std::isinf(FromHalf(bits)) != std::isinf(number)) {
    return NotOfType(word, type, "a number from -65504 to 65504");
  }
  std::memcpy(to, &bits, sizeof bits);
  return {};
}

std::string HalfText(uint16_t bits) {
  double number = FromHalf(bits);
  if (std::isfinite(number)) {
    const auto print = [=](int digits) { return fmt::format("{:.{}g}", number, digits); };
    ShortestText(print, [&](const std::string& text) {
      return ReadNumber(text, number) && ToHalf(number) == bits;
    });
  }
  return ScalarText(CScalar::kF64, &number);
}

#ifdef __SIZEOF_FLOAT128__
Status ReadQuad(std::string_view word, const std::string& type, void* to) {
  if (!ParseQuad) return Error{"this C library cannot read an f128", ErrorCode::kUnsupported};
  // It has the syntax and the range of a long double, and more digits.
  if (Status read = ReadScalar(CScalar::kLongDouble, word, type, to); !read) return read;
  const __float128 number = ParseQuad(std::string(word).c_str(), nullptr);
  std::memcpy(to, &number, sizeof number);
  return {};
}

std::string QuadText(const void* from) {
  const auto number = Loaded<__float128>(from);
  const auto rounded = static_cast<long double>(number);
  const bool is_small_and_whole = std::abs(rounded) < 1e15L && std::trunc(rounded) == number;
  if (!PrintQuad || is_small_and_whole || !std::isfinite(rounded)) {
    return ScalarText(CScalar::kLongDouble, &rounded);
  }
  const auto print = [&](int digits) {
    std::array<char, 64> text{};
    PrintQuad(text.data(), text.size(), fmt::format("%.{}g", digits).c_str(), number);
    return std::string(text.data());
  };
  return ShortestText(
      print, [&](const std::string& text) { return ParseQuad(text.c_str(), nullptr) == number; });
}
#else
Status ReadQuad(std::string_view word, const std::string& type, void* to) {
  return ReadScalar(CScalar::kLongDouble, word, type, to);
}
std::string QuadText(const void* from) { return ScalarText(CScalar::kLongDouble, from); }
#endif

#ifdef __SIZEOF_INT128__
// As with the narrower types, hexadecimal gives the bits.
Status ReadWideInteger(bool is_signed, std::string_view word, const std::string& type, void* to) {
  const bool is_hexadecimal = word.starts_with("0x") || word.starts_with("0X");
  const bool is_negative = is_signed && word.starts_with('-');
  const std::string_view digits = word.substr(is_hexadecimal ? 2 : is_negative ? 1 : 0);
  const int base = is_hexadecimal ? 16 : 10;
  __uint128_t value = 0;
  bool is_sound = !digits.empty();
  for (size_t i = 0; is_sound && i < digits.size(); ++i) {
    unsigned digit = 0;
    is_sound = ReadNumber(digits.substr(i, 1), digit, base) &&
               !__builtin_mul_overflow(value, base, &value) &&
               !__builtin_add_overflow(value, digit, &value);
  }
  const __uint128_t most = (__uint128_t{1} << 127) - (is_negative ? 0 : 1);
  if (!is_sound || (is_signed && !is_hexadecimal && value > most)) {
    return NotOfType(word, type, "a whole number that fits 128 bits");
  }
  if (is_negative) value = -value;
  std::memcpy(to, &value, sizeof value);
  return {};
}
#endif

}  // namespace

Status ReadCScalar(CScalar scalar, std::string_view word, const std::string& type, void* to) {
  switch (scalar) {
    case CScalar::kF16: return ReadHalf(word, type, to);
    case CScalar::kF128: return ReadQuad(word, type, to);
#ifdef __SIZEOF_INT128__
    case CScalar::kI128:
    case CScalar::kU128: return ReadWideInteger(scalar == CScalar::kI128, word, type, to);
#endif
    default: return ReadScalar(scalar, word, type, to);
  }
}

std::string CScalarText(CScalar scalar, const void* from) {
  switch (scalar) {
    case CScalar::kF16: return HalfText(Loaded<uint16_t>(from));
    case CScalar::kF128: return QuadText(from);
#ifdef __SIZEOF_INT128__
    case CScalar::kI128: return fmt::to_string(Loaded<__int128_t>(from));
    case CScalar::kU128: return fmt::to_string(Loaded<__uint128_t>(from));
#endif
    default: return ScalarText(scalar, from);
  }
}

}  // namespace gangway
