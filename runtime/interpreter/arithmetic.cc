#include "arithmetic.h"

#include <cmath>
#include <limits>

#include "threads/host_thread.h"

namespace gangway::host {
namespace {

bool IsFloating(Type type) { return type == Type::kFloat || type == Type::kDouble; }
double DoubleIn(Type type, Value value) { return type == Type::kFloat ? value.f : value.d; }

template <typename Number>
Value AsFloating(Type type, Number number) {
  return type == Type::kFloat ? Value{.f = static_cast<float>(number)}
                              : Value{.d = static_cast<double>(number)};
}

template <typename Integer>
Integer Saturated(double number) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(number)) return 0;
  if (number >= static_cast<double>(Limits::max())) return Limits::max();
  return number <= static_cast<double>(Limits::min()) ? Limits::min()
                                                      : static_cast<Integer>(number);
}

// A double has more than twice a float's digits, so rounding this to a float gives a float's
// result.
double ComputeFloating(char operation, double a, double b) {
  switch (operation) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return a / b;
    case '%': return std::fmod(a, b);
    default: return -a;
  }
}

// The operands are extended to 64 bits, and the caller keeps `width` of the result's.
uint64_t ComputeInteger(char operation, Value a, Value b, uint32_t width) {
  const uint64_t distance = b.bits % width;
  switch (operation) {
    case '+': return a.bits + b.bits;
    case '-': return a.bits - b.bits;
    case '*': return a.bits * b.bits;
    case '/': return b.j == -1 ? -a.bits : a.j / b.j;
    case '%': return b.j == -1 ? 0 : a.j % b.j;
    case '&': return a.bits & b.bits;
    case '|': return a.bits | b.bits;
    case '^': return a.bits ^ b.bits;
    case '<': return a.bits << distance;
    case '>': return a.j >> distance;
    case 'u': return (a.bits & UINT64_MAX >> (64 - width)) >> distance;
    default: return -a.bits;
  }
}

}  // namespace

Value Converted(Type from, Type to, Value value) {
  if (!IsFloating(from)) {
    value = Normalized(from, value);
    return IsFloating(to) ? AsFloating(to, value.j) : Normalized(to, value);
  }
  const double number = DoubleIn(from, value);
  if (IsFloating(to)) return AsFloating(to, number);
  return Normalized(
      to, {.j = to == Type::kLong ? Saturated<int64_t>(number) : Saturated<int32_t>(number)});
}

std::optional<Value> Computed(Type type, char operation, Value a, Value b) {
  if (IsFloating(type))
    return AsFloating(type, ComputeFloating(operation, DoubleIn(type, a), DoubleIn(type, b)));
  b = Normalized(type, b);
  if (b.j == 0 && (operation == '/' || operation == '%')) return std::nullopt;
  return Value{ComputeInteger(operation, Normalized(type, a), b, type == Type::kLong ? 64 : 32)};
}

int32_t Compared(Type type, Value a, Value b, int32_t if_unordered) {
  if (!IsFloating(type)) return a.j < b.j ? -1 : a.j > b.j;
  const double x = DoubleIn(type, a);
  const double y = DoubleIn(type, b);
  if (std::isunordered(x, y)) return if_unordered;
  return x < y ? -1 : x > y;
}

}  // namespace gangway::host
