// A downcall from the native's return on, with its slow paths. It sees only the CallFrame, so calls
// with equal frames have equal tails.
#pragma once

#include "result_mover.h"

namespace gangway {

class Tail : public ResultMover {
 public:
  // A head jumps to `abandon` with an exception, and no result or monitor. A fragment may have an
  // exit for exceptions.
  Tail(Workbench& bench, const StubContext& context, const CallFrame& frame, Label abandon,
       std::optional<Label> exception_exit = {})
      : ResultMover(bench, context, frame), abandon_(abandon), exception_exit_(exception_exit) {}

  void EmitFastPath();
  void RemoveFrame();

  // The slow paths, in order. Each is emitted only if something jumps to it.
  void EmitRarePaths();
  void SlowReturn();
  void EmitLastExit();
  // Only one tail of a stub can have that.
  void ShareLastExit(const Tail& other) { last_exit_ = other.last_exit_; }

 private:
  // Where a slow path starts, and where it rejoins the fast path.
  struct SlowPath {
    Label slow;
    Label back;
  };

  // tail.cc
  void CaptureErrno();
  void MoveErrno(Location to, Location from);
  void HoldZero();
  void LeaveNative();
  void SuspendCheck();
  void Unlock();
  void ExceptionPoll();
  void DecodeResult();
  void ReturnResult();
  void PopLocalFrame();
  void RetractFrame();
  void ExitSteps();
  void CallUnlock();

  // tail_slow_paths.cc
  void DeliverException();
  void JumpToExceptionExit();
  void SlowDecode();
  void SlowUnlock();
  void SlowLeaveNative();
  void FinishSlowReturn();
  void DecodeIntoSlot();
  void CallDecodeHandle();
  void Rejoin(Label label);

  const Label abandon_;
  const std::optional<Label> exception_exit_;
  const SlowPath unlock_ = {masm_.NewLabel(), masm_.NewLabel()};
  const SlowPath decode_ = {masm_.NewLabel(), masm_.NewLabel()};
  const SlowPath suspend_ = {masm_.NewLabel(), masm_.NewLabel()};
  const Label leave_failed_ = masm_.NewLabel();
  const Label throw_ = masm_.NewLabel();         // An exception, with the native's result.
  const Label deliver_ = masm_.NewLabel();       // An exception, with nothing left to undo.
  const Label result_ready_ = masm_.NewLabel();  // The result is where the caller wants it.
  const Label locals_popped_ = masm_.NewLabel();
  Label last_exit_ = masm_.NewLabel();
};

}  // namespace gangway
