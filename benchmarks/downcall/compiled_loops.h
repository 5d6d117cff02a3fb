// The variants whose caller is C++.
#pragma once

#include "call.h"

namespace gangway::bench {

Loop DirectLoop(const Call& call);
Loop StubLoop(const Call& call);
Loop OutlineLoop(const Call& call);
Loop FenceLoop(const Call& call);
Loop CallerRootsLoop(const Call& call);
Loop CallerOutlineLoop(const Call& call);
Loop ArrayLoop(const Call& call);
Loop LibffiLoop(const Call& call);

}  // namespace gangway::bench
