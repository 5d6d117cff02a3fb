#pragma once

#include <gangway/fragment.h>

#include "stub_context.h"

namespace gangway {

Result<Fragment> AssembleFragment(const StubContext& context, const CallDescription& call,
                                  const CallSite& site);

}  // namespace gangway
