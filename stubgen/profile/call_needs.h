// What each kind of call asks of a profile, beyond what FindFault asks of every profile.
#pragma once

#include <gangway/fragment.h>

#include "stub_context.h"

namespace gangway {

Status CheckStubNeeds(const StubContext& context, const Shape& call);
Status CheckFragmentNeeds(const StubContext& context, const Shape& call, const CallSite& site);

}  // namespace gangway
