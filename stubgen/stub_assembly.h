// Takes a call through layout, plan and recipe to a stub.
#pragma once

#include "stub_context.h"

namespace gangway {

// With a `bound_method`, the stub's caller passes none.
Result<CodeBlob> AssembleStub(const StubContext& context, const Shape& call,
                              uint64_t bound_method = 0);

}  // namespace gangway
