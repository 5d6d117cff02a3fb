#pragma once

#include <cstdint>

#include "frame_record.h"

namespace gangway::trace_internal {

// Queues the frame on the calling thread's buffer, unless the trace that was running at its start,
// when `state` had the value `state_at_start`, has stopped.
void RecordFrame(FrameRecord frame, uint32_t state_at_start);

}  // namespace gangway::trace_internal
