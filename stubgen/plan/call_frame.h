// The decisions that a downcall's recipe follows, as a plain value: which registers it has, what
// goes where in the frame, and the way of the result. It says nothing of any one argument.
#pragma once

#include "call_sides.h"
#include "frame_builder.h"

namespace gangway {

struct GenericFrame;

// From the top down:
//
//   return address, any frame record, and saved core registers   (stubs only)
//   method                                    <- the thread's top frame
//   roots
//   the slots below, in their order
//   outgoing arguments                        <- the stack pointer
//
// The roots lie there for every entry, so a collector needs only the top frame and the signature.
struct FrameSlots {
  Location method;
  Location object;  // The receiver's root or the class's. None if that stays in its method.
  Location result;
  Location cookie;      // Of an eager local frame.
  Location token;       // Of a transition that the runtime makes.
  Location kept_errno;  // Its address, and then the value to put back.
  Location native;      // Its address, if the method may move before the call.
  Location floats;      // Those that the caller expects back.
  Location arguments;   // The native's, during a call to the runtime.
  Location freed;       // A few of the caller's registers, so that a loop can use them.
  Location staging;     // Copies of aggregates.

  friend bool operator==(const FrameSlots&, const FrameSlots&) = default;
};

// A loop that copies a large aggregate takes three registers.
inline constexpr int kFreedRegisters = 3;

struct ResultRoute {
  bool is_void() const { return scalar.is_void() && !block_size; }
  bool is_reference() const { return scalar.is_reference(); }

  CType scalar;                       // Void for a block too.
  std::optional<int32_t> block_size;  // If it goes by address.
  Value native;
  const Convention* convention = nullptr;  // The native's.
  Value callers;
  Location address;      // If the caller gives one, in a place that outlasts a call.
  bool is_to_c = false;  // The caller is in C's convention.
  bool widens = false;   // The caller wants 8 bytes whatever the type.

  friend bool operator==(const ResultRoute&, const ResultRoute&) = default;
};

struct CallFrame {
  bool is_normal() const { return modifiers.kind == Kind::kNormal; }
  bool is_critical() const { return modifiers.kind == Kind::kCritical; }
  Location Root(int index, int reference_size) const {
    return slots.method.Plus(-(index + 1) * reference_size);
  }
  // Where a result that is not in registers waits. A native writes a large one to the caller's.
  Location ResultBytes() const;
  // A callee's stack argument, as the stub sees it.
  template <typename Where>
  Where Outgoing(const Where& where) const {
    return gangway::Outgoing(where, is_tail_call ? 0 : size);
  }

  friend bool operator==(const CallFrame&, const CallFrame&) = default;

  Modifiers modifiers;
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
  Location thread_base;
  int32_t size = 0;         // From the CFA to the stack pointer.
  int32_t popped_size = 0;  // Of the caller's arguments, on the return.
  int root_count = 0;
  FrameSlots slots;
  ResultRoute result;
  const GenericFrame* generic = nullptr;  // If the stub serves any shape.
};

// A recipe that runs out of registers is tried again with one more `borrowed` from those that
// calls preserve. Nothing if there are no more.
std::optional<CallFrame> PlanStub(const StubContext& context, const CallSides& sides, int borrowed);
std::optional<CallFrame> PlanFragment(const StubContext& context, const CallSides& sides,
                                      RegisterSet free, int borrowed);
// Nothing unless the native's result and stack arguments suit the stub's own caller.
std::optional<CallFrame> PlanTailCall(const StubContext& context, const CallSides& sides);

int32_t FragmentFrameSize(const StubContext& context, const Shape& call);
FrameMap MapFrame(const StubContext& context, const CallFrame& frame);

// The bytes of a C function's stack arguments that a call to the runtime would overwrite.
int32_t OverlappedArgumentsSize(const StubContext& context, const Shape& call,
                                const Placement& native);

}  // namespace gangway
