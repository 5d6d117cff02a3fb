// The end of a thread, and the end of the process.
#pragma once

#include <optional>

#include <gangway/result.h>

namespace gangway::os {

// Sets the one function that the calling thread runs as it ends, however it ends, or with null
// takes it away. One that is set by that function runs after other libraries' functions of the
// kind. Only a thread's first call can fail.
Status CallAtThreadExit(void (*function)());

// Whether `exit` is among the callers, as it is for the destructor of a static variable. There is
// no answer on a stack that the system does not know, such as a fibre's.
std::optional<bool> IsInsideExit();

}  // namespace gangway::os
