#pragma once

#include <gangway/fragment.h>
#include <gangway/method.h>

#include "stub_context.h"

namespace gangway {

Result<Fragment> GenerateFragment(const StubContext& context, const Shape& shape,
                                  const CallSite& site);

}  // namespace gangway
