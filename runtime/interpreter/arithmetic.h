// Java's arithmetic on primitives.
#pragma once

#include <optional>

#include <gangway/host/object.h>

namespace gangway::host {

// As a cast, by JLS 5.1.2 and 5.1.3. A narrow integer comes back extended.
Value Converted(Type from, Type to, Value value);

// `operation` is as in Java, but `<`, `>` and `u` are the shifts, and `n` negates the first. There
// is no result if an integer is divided by zero.
std::optional<Value> Computed(Type type, char operation, Value a, Value b);

// -1, 0 or 1. Where there is a NaN, `if_unordered`.
int32_t Compared(Type type, Value a, Value b, int32_t if_unordered);

}  // namespace gangway::host
