#pragma once

#include <gangway/result.h>

namespace gangway::host {

// Loads what stands in for libjvm.so. One thread at a time may call it, and only the first call
// that succeeds does anything.
Status LoadJvmLibrary();

}  // namespace gangway::host
