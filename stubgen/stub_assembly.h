// Takes a call through layout, plan and recipe to a stub.
#pragma once

#include "stub_context.h"

namespace gangway {

Result<CodeBlob> AssembleStub(const StubContext& context, const CallDescription& call);

}  // namespace gangway
