// The decisions that a downcall's recipe follows: which registers it has, and what goes where in
// the frame.
#pragma once

#include "call_layout.h"
#include "frame_builder.h"

namespace gangway {

// From the top down:
//
//   return address, any frame record, and saved core registers   (stubs only)
//   method                                    <- the thread's top frame
//   roots
//   the slots below, in their order
//   outgoing arguments                        <- the stack pointer
struct FrameLayout {
  int32_t size = 0;  // From the CFA to the stack pointer.
  Location method;
  Location result;
  Location cookie;          // Of an eager local frame.
  Location token;           // Of a transition that the runtime makes.
  Location native;          // Its address, if the method may move before the call.
  Location floats;          // Those that the caller expects back.
  Location arguments;       // The native's, during a call to the runtime.
  Location result_address;  // The caller's.
  Location freed;           // A few of the caller's registers, so that a loop can use them.
  Location staging;         // Copies of aggregates.
};

// A loop that copies a large aggregate takes three registers.
inline constexpr int kFreedRegisters = 3;

struct StubPlan {
  Location root(const StubContext& context, int index) const {
    return frame.method.Plus(-(index + 1) * context.layout.reference_size);
  }
  // The caller's slot that is an argument's root, or none if the root is in the frame.
  Location home(size_t argument) const {
    return layout.runtime.homes.empty() ? Location() : layout.runtime.homes[argument];
  }
  // A callee's stack argument, as the stub sees it.
  template <typename Where>
  Where Outgoing(const Where& where) const {
    return gangway::Outgoing(where, is_tail_call ? 0 : frame.size);
  }

  const CallLayout& layout;
  bool is_inline = false;
  bool is_tail_call = false;
  // The runtime may be called before the native, so the JNIEnv and the object are passed last.
  bool calls_before = false;
  // The result waits in its slot, because what follows the native needs the registers, or because
  // it cannot go straight to where the caller wants it.
  bool parks_result = false;
  // The frame's last part grows by a push of each parameter.
  bool pushes_parameters = false;
  SavedRegisters saved;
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

int32_t FragmentFrameSize(const StubContext& context, const Shape& call);
FrameMap MapFrame(const StubContext& context, const StubPlan& plan);

// The bytes of a C function's stack arguments that a call to the runtime would overwrite.
int32_t OverlappedArgumentsSize(const StubContext& context, const CallLayout& layout);

}  // namespace gangway
