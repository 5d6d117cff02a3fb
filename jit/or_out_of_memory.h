#pragma once

#include <new>

#include "errors.h"

namespace gangway::jit_internal {

// For the functions of the public API, which return an error where the rest throw.
template <typename Action>
auto OrOutOfMemory(Action action) -> decltype(action()) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    return OutOfMemoryError();
  }
}

}  // namespace gangway::jit_internal
