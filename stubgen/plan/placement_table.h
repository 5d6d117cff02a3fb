#pragma once

#include <string>

#include "stub_context.h"

namespace gangway {

// A row for each value: where the stub's caller has it, and where its callee does.
std::string PlacementTable(const StubContext& context, const Shape& call);

}  // namespace gangway
