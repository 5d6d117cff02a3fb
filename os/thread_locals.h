#pragma once

#include <cstdint>

namespace gangway::os {

// How far the calling thread's copy of a thread-local variable lies from its thread pointer, if
// that is sure to be the same in every thread. Else zero, as for a variable of a shared library.
intptr_t FixedThreadOffset(const void* variable);

}  // namespace gangway::os
