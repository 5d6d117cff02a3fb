#pragma once

#include <new>

namespace gangway::trace_internal {

// False if `work` ran out of memory. Trace points stand inside pauses, locks and JNI functions,
// which an exception must not leave.
template <typename Work>
bool UnlessOutOfMemory(Work work) {
  try {
    work();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace gangway::trace_internal
