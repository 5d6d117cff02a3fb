// What a normal or fast downcall does for the runtime between storing its roots and its native.
#pragma once

#include "frame_assembler.h"

namespace gangway {

class Approach : protected FrameAssembler {
 public:
  using FrameAssembler::FrameAssembler;

  // Where it goes if the runtime leaves an exception before the native.
  Label abandon() const { return abandon_; }
  void EmitSlowCalls();

 protected:
  ~Approach() = default;

  void Enter(bool guards_class);
  // Around a call to the runtime.
  virtual void SaveArguments() = 0;
  virtual void RestoreArguments() = 0;

 private:
  // A call to the runtime that a failed check makes, and then goes back.
  struct SlowCall {
    Label slow;
    Label back;
    const char* phase;
    LayoutField function;
  };

  void EnterSteps();
  void FindErrno();
  void PushLocalFrame();
  void ClassBarrier();
  void EntryHook();
  void Lock();
  void HoldNative();
  void EnterNative();
  template <typename Check>
  void CallIfFails(LayoutField function, const char* phase, Check check);
  void CallBefore(LayoutField function);

  const Label abandon_ = masm_.NewLabel();
  std::vector<SlowCall> slow_calls_;
};

}  // namespace gangway
