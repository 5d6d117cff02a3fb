// Takes a call through layout, plan and recipe to a stub.
#pragma once

#include "stub_context.h"

namespace gangway {

struct StubOptions {
  uint64_t bound_method = 0;  // If not 0, the stub loads this, and its caller passes no method.
  bool records_phases = false;
};

Result<CodeBlob> AssembleStub(const StubContext& context, const Shape& call,
                              StubOptions options = {});

}  // namespace gangway
