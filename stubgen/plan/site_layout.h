// Checks a JIT's call site, and turns it into the caller's side of a call.
#pragma once

#include <gangway/fragment.h>

#include "call_sides.h"

namespace gangway {

// Slots are rebased so that the CFA is the top of the fragment's `frame_size` bytes.
Result<RuntimeSide> LayOutSite(const StubContext& context, const Shape& call, const CallSite& site,
                               int32_t frame_size);

// A constant, cut to its type and extended as the type says.
Value ConstantOf(const StubContext& context, const CType& type, int64_t bits);

}  // namespace gangway
