// What lies after the return. A path is emitted only if something jumps to it, so each comes after
// those that lead to it.
#include "recipe.h"
#include "values/runtime_calls.h"

namespace gangway {

void Recipe::EmitSlowPaths() {
  if (call_.is_critical()) return;
  DeliverException();
  SlowDecode();
  SlowUnlock();
  SlowLeaveNative();
  SlowCallBefore(hook_.slow, hook_.back, "slow path: entry hook", EntryPoint::kMethodEntry);
  SlowCallBefore(lock_.slow, lock_.back, "slow path: monitor enter", EntryPoint::kLock);
  SlowCallBefore(enter_.slow, enter_.back, "slow path: transition to native",
                 EntryPoint::kNativeStart);
  SlowReturn();
}

void Recipe::Rejoin(Label after_native) {
  if (plan_.zero) masm_.Copy(Location::In(*plan_.zero), Location::Constant(0), 4);
  masm_.Jump(after_native);
}

void Recipe::DeliverException() {
  masm_.BeginPhase("slow path: deliver exception");
  masm_.Bind(throw_);
  Keep({});
  if (!plan_.parks_result && layout_.native.result.location().is_x87()) ParkResult();
  if (!context_.calls_leave()) masm_.Bind(abandon_);
  masm_.Bind(deliver_);
  if (!plan_.frame.cookie.is_none()) masm_.PopLocalFrame(plan_.frame.cookie);
  CallRuntime(EntryPoint::kDeliverException, ResultState::kNone);
  if (exits_.exception) {
    masm_.RetractFrame();
    masm_.Jump(*exits_.exception);
  } else {
    ReturnZero();
    Rejoin(locals_popped_);
  }
}

void Recipe::SlowReturn() {
  if (!masm_.IsUsed(suspend_.slow)) return;
  masm_.BeginPhase("slow path: suspend");
  masm_.Bind(suspend_.slow);
  if (!plan_.parks_result) ParkResult();
  Keep({});
  CallRuntime(EntryPoint::kSuspend, RawResultState());
  if (context_.calls_leave()) return FinishSlowReturn();
  if (!plan_.parks_result) UnparkResult();
  Rejoin(suspend_.back);
}

// `leave` pops the local frame that the handle may point into, and shows the result to hooks. So
// this path cannot rejoin the fast one until it has unlocked and decoded for itself.
void Recipe::FinishSlowReturn() {
  if (call_.is_synchronized) CallUnlock();
  const bool is_reference = call_.result.is_reference;
  if (is_reference) DecodeIntoSlot();

  masm_.BeginPhase("slow path: leave");
  const Label leave = masm_.NewLabel();
  masm_.Bind(leave);
  const ResultState state = is_reference ? ResultState::kReference : RawResultState();
  Keep({});
  masm_.Copy(RuntimeArgument(2), Location::Constant(static_cast<int>(state)), 4);
  Keep(RegistersOf(masm_.target(), RuntimeArgument(2), word_));
  if (state == ResultState::kNone) {
    masm_.Copy(RuntimeArgument(1), Location::Constant(0), word_);
  } else {
    masm_.CopyAddress(RuntimeArgument(1), ResultBytes());
  }
  CallRuntime(EntryPoint::kLeave, state);
  masm_.ExceptionPoll(deliver_);
  ConvertResult(true);
  Rejoin(result_ready_);

  if (!masm_.IsUsed(abandon_)) return;
  masm_.BeginPhase("slow path: no result");
  masm_.Bind(abandon_);
  Keep({});
  ZeroResultSlot();
  masm_.Jump(leave);
}

// With an exception pending, the handle may be garbage.
void Recipe::DecodeIntoSlot() {
  masm_.BeginPhase("slow path: decode result");
  masm_.ExceptionPoll(abandon_);
  UnparkResult();
  const Register handle = layout_.native.result.location().reg;
  const Label decoded = masm_.NewLabel();
  if (context_.layout.handle_tag_mask == 0) {
    masm_.DecodeHandle(handle, decoded, decoded);
  } else {
    masm_.JumpIfNull(handle, decoded);
    CallDecodeHandle();
    masm_.Bind(decoded);
  }
  masm_.Copy(plan_.frame.result, Location::In(handle), word_);
}

void Recipe::SlowDecode() {
  if (!masm_.IsUsed(decode_.slow)) return;
  masm_.BeginPhase("slow path: tagged handle");
  masm_.Bind(decode_.slow);
  CallDecodeHandle();
  Rejoin(decode_.back);
}

void Recipe::SlowUnlock() {
  if (!masm_.IsUsed(unlock_.slow)) return;
  masm_.BeginPhase("slow path: monitor exit");
  masm_.Bind(unlock_.slow);
  CallUnlock();
  Rejoin(unlock_.back);
}

void Recipe::SlowLeaveNative() {
  if (!masm_.IsUsed(leave_failed_)) return;
  masm_.BeginPhase("slow path: transition to runnable");
  masm_.Bind(leave_failed_);
  Keep({});
  CallRuntime(EntryPoint::kNativeEnd, RawResultState());
  masm_.Jump(suspend_.slow);
}

void Recipe::SlowCallBefore(Label from, Label back, std::string_view phase,
                            EntryPoint entry_point) {
  if (!masm_.IsUsed(from)) return;
  masm_.BeginPhase(phase);
  masm_.Bind(from);
  CallBefore(entry_point);
  masm_.Jump(back);
}

void Recipe::CallBefore(EntryPoint entry_point) {
  SaveArguments();
  if (entry_point == EntryPoint::kLock) PassMonitorHandle();
  CallRuntime(entry_point, ResultState::kNone);
  if (entry_point == EntryPoint::kLock || entry_point == EntryPoint::kMethodEntry) {
    masm_.ExceptionPoll(abandon_);
  }
  RestoreArguments();
}

void Recipe::CallUnlock() {
  Keep({});
  PassMonitorHandle();
  CallRuntime(EntryPoint::kUnlock, RawResultState());
}

// The arguments after the thread are in place already.
void Recipe::CallRuntime(EntryPoint entry_point, ResultState result) {
  Keep(RegistersOf(masm_.target(), RuntimeArgument(1), word_) |
       RegistersOf(masm_.target(), RuntimeArgument(2), word_));
  masm_.CopyThread(RuntimeArgument(0));
  masm_.Call(masm_.ThreadField(context_.layout[entry_point]));
  masm_.RecordSafepoint(result);
  Keep({});
}

Location Recipe::RuntimeArgument(int index) const {
  return gangway::RuntimeArgument(context_.abi, plan_.frame.size, index);
}

}  // namespace gangway
