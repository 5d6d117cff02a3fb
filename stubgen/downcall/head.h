// A downcall from its entry to the native's return.
#pragma once

#include "argument_mover.h"

namespace gangway {

class Head : FrameAssembler {
 public:
  Head(Workbench& bench, const StubContext& context, const CallFrame& frame,
       const CallSides& sides);

  void BuildFrame();
  // A fragment may know its native, which `direct_call` then leads to.
  void EmitCall(std::optional<Label> direct_call = {});

  // Whether it shares no label with the tail, which is then the same for every head.
  bool stands_alone() const { return !frame_.calls_before && !detour_; }
  // Where it goes if the runtime leaves an exception before the native.
  Label abandon() const { return abandon_; }
  RegisterSet CallerRegisters() const { return arguments_.CallerRegisters(); }

  // Its slow paths.
  void TakeDetour();
  void EmitSlowCalls();

 private:
  // A call to the runtime that a failed check makes, and then goes back.
  struct SlowCall {
    Label slow;
    Label back;
    const char* phase;
    LayoutField function;
  };

  bool EmitEntry();
  void PublishInlineFrame();
  void EnterSteps();
  void PushLocalFrame();
  void ClassBarrier();
  void EntryHook();
  void Lock();
  void HoldNative();
  void EnterNative();
  void CallNative(std::optional<Label> direct_call);
  template <typename Check>
  void CallIfFails(LayoutField function, const char* phase, Check check);
  void CallBefore(LayoutField function);

  const CallSides& sides_;
  ArgumentMover arguments_;
  RegisterSet live_at_entry_;  // With those that the frame is yet to save.
  std::optional<Label> detour_;
  const Label abandon_ = masm_.NewLabel();
  std::vector<SlowCall> slow_calls_;
};

}  // namespace gangway
