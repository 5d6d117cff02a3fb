// The header that goes with an object: valid as C and as C++, and standing alone.
#pragma once

#include "output_files.h"
#include "stub_set.h"

namespace gangway {

void WriteHeader(const StubSet& set, TextWriter& out);

}  // namespace gangway
