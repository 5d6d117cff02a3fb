// The decisions that a recipe follows: which registers it has, and what goes where in the frame.
#pragma once

#include "call_layout.h"

namespace gangway {

// From the top down:
//
//   return address and saved core registers   (stubs only)
//   method                                    <- the thread's top frame
//   roots
//   result, local-frame cookie, saved floats, arguments saved around runtime calls
//   outgoing arguments                        <- the stack pointer
struct FrameLayout {
  int32_t size = 0;  // From the CFA to the stack pointer.
  Location method;
  Location result;
  Location cookie;
  Location floats;
  Location arguments;
};

struct StubPlan {
  Location root(const StubContext& context, int index) const {
    return frame.method.Plus(-(index + 1) * context.layout.reference_size);
  }
  // A callee's stack argument, as the stub sees it.
  Location Outgoing(Location location) const {
    return location.is_stack() && !is_tail_call ? location.Plus(-frame.size) : location;
  }
  Value Outgoing(Value value) const {
    for (Piece& piece : value.pieces()) piece.location = Outgoing(piece.location);
    return value;
  }

  const CallLayout& layout;
  bool is_inline = false;
  bool is_tail_call = false;
  // The runtime may be called before the native, so the JNIEnv and the object are passed last.
  bool calls_before = false;
  // The result waits in its slot, because what follows the native needs the registers.
  bool parks_result = false;
  // The frame's last part grows by a push of each parameter.
  bool pushes_parameters = false;
  RegisterSet saved;         // Core registers, with the link register.
  RegisterSet saved_floats;  // On ARM, the even one of each pair.
  RegisterSet usable;        // All that the code may change.
  // Holds zero from the native's return until the frame is retracted.
  std::optional<Register> zero;
  FrameLayout frame;
};

// A recipe that runs out of registers is tried again with one more `borrowed` from those that
// calls preserve. Nothing if there are no more.
std::optional<StubPlan> PlanStub(const StubContext& context, const CallLayout& layout,
                                 int borrowed);
std::optional<StubPlan> PlanFragment(const StubContext& context, const CallLayout& layout,
                                     RegisterSet free, int borrowed);
// Nothing unless the native's result and stack arguments suit the stub's own caller.
std::optional<StubPlan> PlanTailCall(const StubContext& context, const CallLayout& layout);

int32_t FragmentFrameSize(const StubContext& context, const Shape& shape);
FrameMap MapFrame(const StubContext& context, const StubPlan& plan);

}  // namespace gangway
