// Takes a call through layout, plan and recipe to a stub.
#pragma once

#include <gangway/generator.h>

#include "stub_context.h"

namespace gangway {

struct StubOptions {
  uint64_t bound_method = 0;  // If not 0, the stub loads this, and its caller passes no method.
  bool records_phases = false;
};

Status AssembleStub(const StubContext& context, const Shape& call, StubOptions options,
                    const Generator::BlobUser& use);

}  // namespace gangway
