// The recipes of generic stubs. Each gives null if the assembler has a fault, and has `borrowed`
// more registers, as for PlanStub.
#pragma once

#include "move_table.h"
#include "workbench.h"

namespace gangway {

// Which of the profile's features a stub serves, and for which kind and convention.
struct GenericRequest {
  bool Serves(uint32_t any_of) const { return (abilities & any_of) != 0; }
  bool PassesEnv() const {
    return modifiers.kind != Kind::kCritical &&
           Serves(generic::kStaticMethods | generic::kInstanceMethods);
  }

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
