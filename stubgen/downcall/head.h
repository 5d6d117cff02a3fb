// A downcall from its entry to the native's return.
#pragma once

#include "approach.h"
#include "argument_mover.h"

namespace gangway {

class Head final : public Approach {
 public:
  Head(Workbench& bench, const StubContext& context, const CallFrame& frame,
       const CallSides& sides);

  void BuildFrame();
  // A fragment may know its native, which `direct_call` then leads to.
  void EmitCall(std::optional<Label> direct_call = {});

  // Whether it shares no label with the tail, which is then the same for every head.
  bool stands_alone() const { return !frame_.calls_before && !detour_; }
  RegisterSet CallerRegisters() const { return arguments_.CallerRegisters(); }

  void TakeDetour();  // A slow path.

 private:
  bool EmitEntry();
  void PublishInlineFrame();
  void CallNative(std::optional<Label> direct_call);
  void SaveArguments() override { arguments_.SaveArguments(); }
  void RestoreArguments() override { arguments_.RestoreArguments(); }

  const CallSides& sides_;
  ArgumentMover arguments_;
  RegisterSet live_at_entry_;  // With those that the frame is yet to save.
  std::optional<Label> detour_;
};

}  // namespace gangway
