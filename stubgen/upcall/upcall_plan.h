// The decisions that an upcall's recipe follows.
#pragma once

#include "plan/call_sides.h"
#include "plan/frame_builder.h"
#include "values/blocks.h"

namespace gangway {

// From the top down, below the saved registers and above the handler's stack arguments.
struct UpcallFrame {
  int32_t size = 0;
  FloatSlots floats;
  Location arguments;  // The caller's registers, during a call to the runtime...
  Location callback;   // ...and the callback's record. Later, the handler's address.
  Location result_address;
  Location result;
  Location staging;
  Location array;
  Location link;  // A gangway_upcall_frame.
};

struct UpcallPlan {
  // Where the handler wants something, as the stub sees it.
  Value ForHandler(Value value) const;
  // For a parameter that the handler takes as a block or by its address.
  std::optional<BlockTransfer> BlockOf(size_t parameter) const;

  const CallSides& sides;
  // The handler's result is in the frame when the stub returns, and not in registers.
  bool parks_result = false;
  SavedRegisters saved;
  UpcallFrame frame;
};

// As for PlanStub.
std::optional<UpcallPlan> PlanUpcall(const StubContext& context, const CallSides& sides,
                                     int borrowed);

// An upcall's frame has no roots, and a walk passes it by its link.
inline FrameMap MapFrame(const StubContext& /*context*/, const UpcallPlan& /*plan*/) { return {}; }

}  // namespace gangway
