// The recipes of generic stubs. Each gives null if the assembler has a fault, and has `borrowed`
// more registers, as for PlanStub.
#pragma once

#include "workbench.h"

namespace gangway {

// Which of the profile's features a stub serves, and for which kind and convention.
struct GenericRequest {
  Modifiers modifiers;
  uint32_t abilities = 0;
};

// Nothing if there are no more registers to borrow.
using GenericAttempt = std::optional<CodeBlob*>;
GenericAttempt EmitGenericDowncall(Workbench& bench, const StubContext& context,
                                   const GenericRequest& request, int borrowed);
GenericAttempt EmitGenericUpcall(Workbench& bench, const StubContext& context,
                                 const GenericRequest& request, int borrowed);

}  // namespace gangway
