#pragma once

#include "stub_context.h"

namespace gangway {

// Only the call's kind and receiver matter, and whether it is a C function's.
Result<CodeBlob> AssembleBinder(const StubContext& context, const Shape& call);

}  // namespace gangway
