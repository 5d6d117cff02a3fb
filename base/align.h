#pragma once

#include <type_traits>

namespace gangway {

// The least multiple of `unit` that is not less than `value`, which is not negative.
template <typename T>
constexpr T AlignUp(T value, std::type_identity_t<T> unit) {
  return (value + unit - 1) / unit * unit;
}

}  // namespace gangway
