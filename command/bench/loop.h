// What all that is timed has in common.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <gangway/result.h>

namespace gangway::bench {

// Makes `count` calls, at least one.
using Loop = std::function<void(size_t count)>;

// Benchmarks report a failure as a std::runtime_error, whose text is one line.
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace gangway::bench
