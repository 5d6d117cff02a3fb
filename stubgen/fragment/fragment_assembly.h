#pragma once

#include <gangway/fragment.h>

#include "stub_context.h"

namespace gangway {

Result<Fragment> AssembleFragment(const StubContext& context, const Shape& call,
                                  const CallSite& site);

}  // namespace gangway
