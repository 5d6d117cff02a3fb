// The least that a runtime can do in the entry points that `call` polls lead to.
#pragma once

#include <cstdint>

#include <gangway/code_cache.h>

namespace gangway::bench {

// `point` is native_start, native_end, fast_start or fast_end. The addresses are those of the
// thread's two words.
Code PollFunction(LayoutField point, const Layout& layout, Transition transition, uintptr_t state,
                  uintptr_t flags);

}  // namespace gangway::bench
