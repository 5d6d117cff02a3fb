// Loops that call a native directly, or through a stub of any entry. A parameter that is a number
// gets its position, from 1.
#pragma once

#include <memory>

#include "loop.h"
#include "loop_builder.h"
#include "stand_in.h"

namespace gangway::bench {

Loop WithActors(const GeneratedLoop& loop, const Actors& actors);

// Through a function pointer, with its arguments ready.
Loop DirectLoop(const Shape& shape, gangway_code native);

// On a real runtime, whose method is bound already.
Loop StubLoop(const Generator& generator, const Shape& shape, const Actors& actors);

Loop StandInLoop(const std::shared_ptr<const StandIn>& runtime, const Shape& shape,
                 gangway_code native);

}  // namespace gangway::bench
