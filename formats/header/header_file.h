// The header that goes with an object: valid as C and as C++, and standing alone.
#pragma once

#include "stub_set.h"

namespace gangway {

// Writes piece by piece, as the whole may take hundreds of megabytes.
Status WriteHeader(const StubSet& set, int fd);

}  // namespace gangway
