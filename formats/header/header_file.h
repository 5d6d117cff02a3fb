// The header that goes with an object: valid as C and as C++, and standing alone.
#pragma once

#include <functional>
#include <string_view>

#include "stub_set.h"

namespace gangway {

// Gives the text to `write` piece by piece, as the whole may take hundreds of megabytes.
void WriteHeader(const StubSet& set, const std::function<void(std::string_view)>& write);

}  // namespace gangway
