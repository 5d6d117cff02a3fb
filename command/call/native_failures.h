// Says whose fault it is when native code crashes, or lets a C++ exception out.
#pragma once

#include <functional>

#include <gangway/result.h>

namespace gangway {

// From here on, on any thread, a crash gets a line and then ends the process as it would have, and
// an exception that nothing catches gets a line and the status 1.
Status RunNativeCode(const std::function<Status()>& run);

}  // namespace gangway
