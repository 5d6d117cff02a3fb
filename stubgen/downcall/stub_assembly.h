// Takes a shape through layout, plan and recipe to a stub.
#pragma once

#include "stub_context.h"

namespace gangway {

// The blob belongs to the workbench, and lasts until its next use.
Result<const CodeBlob*> AssembleStub(const StubContext& context, const Shape& shape, Phases phases,
                                     Workbench& bench);

}  // namespace gangway
