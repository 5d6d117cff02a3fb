// What lies after the return. A path is emitted only if something jumps to it, so each comes after
// those that lead to it.
#include "recipe.h"
#include "values/runtime_calls.h"

namespace gangway {

void Recipe::EmitSlowPaths() {
  if (call_.is_critical()) return;
  masm_.SetMethod(plan_.frame.method);
  DeliverException();
  SlowDecode();
  SlowUnlock();
  SlowLeaveNative();
  SlowCallBefore(barrier_.slow, barrier_.back, "slow path: read barrier",
                 LayoutField::kReadBarrier);
  SlowCallBefore(hook_.slow, hook_.back, "slow path: entry hook", LayoutField::kMethodEntry);
  SlowCallBefore(lock_.slow, lock_.back, "slow path: monitor enter", LayoutField::kLock);
  SlowCallBefore(enter_.slow, enter_.back, "slow path: transition to native",
                 LayoutField::kNativeStart);
  SlowReturn();
}

void Recipe::Rejoin(Label after_native) {
  if (plan_.zero) masm_.Copy(Location::In(*plan_.zero), Location::Constant(0), 4);
  masm_.Jump(after_native);
}

void Recipe::DeliverException() {
  if (!context_.Has(LayoutField::kException)) return;
  masm_.BeginPhase("slow path: deliver exception");
  masm_.Bind(throw_);
  Keep({});
  if (!plan_.parks_result && layout_.native.result.location().is_x87()) ParkResult();
  if (!context_.calls_leave()) masm_.Bind(abandon_);
  masm_.Bind(deliver_);
  if (!plan_.frame.cookie.is_none()) masm_.PopLocalFrame(plan_.frame.cookie);
  if (context_.Has(LayoutField::kDeliverException)) {
    CallRuntime(LayoutField::kDeliverException, ResultState::kNone);
  }
  if (exits_.exception) {
    ExitSteps();
    masm_.Jump(*exits_.exception);
  } else if (!plan_.is_inline && context_.Has(LayoutField::kExceptionExit)) {
    LeaveByExceptionExit();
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
  CallRuntime(LayoutField::kSuspend, RawResultState());
  if (context_.calls_leave()) return FinishSlowReturn();
  if (!plan_.parks_result) UnparkResult();
  Rejoin(suspend_.back);
}

// `leave` pops the local frame that the handle may point into, and shows the result to hooks. So
// this path cannot rejoin the fast one until it has unlocked and decoded for itself.
void Recipe::FinishSlowReturn() {
  if (call_.is_normal()) masm_.FinishTransition();
  if (call_.modifiers().is_synchronized) CallUnlock();
  const bool is_reference = call_.result().is_reference();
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
  CallRuntime(LayoutField::kLeave, state);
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
  if (context_.passes_raw()) return;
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
  CallRuntime(LayoutField::kNativeEnd, RawResultState());
  masm_.Jump(suspend_.slow);
}

void Recipe::SlowCallBefore(Label from, Label back, std::string_view phase, LayoutField function) {
  if (!masm_.IsUsed(from)) return;
  masm_.BeginPhase(phase);
  masm_.Bind(from);
  CallBefore(function);
  masm_.Jump(back);
}

void Recipe::CallBefore(LayoutField function) {
  SaveArguments();
  if (function == LayoutField::kLock || function == LayoutField::kReadBarrier) {
    PassObjectHandle(RuntimeArgument(1));
  }
  CallRuntime(function, ResultState::kNone);
  if (function == LayoutField::kNativeStart && !plan_.frame.token.is_none()) {
    masm_.Copy(plan_.frame.token, Location::In(context_.abi.c.core_results[0]), word_);
  }
  if (function == LayoutField::kLock || function == LayoutField::kMethodEntry) {
    masm_.ExceptionPoll(abandon_);
  }
  RestoreArguments();
}

void Recipe::CallUnlock() {
  Keep({});
  PassObjectHandle(RuntimeArgument(1));
  CallRuntime(LayoutField::kUnlock, RawResultState());
}

// The first argument is the thread, unless it is given. The others are in place already.
void Recipe::CallRuntime(LayoutField function, ResultState result, Location first_argument) {
  auto argument = [&](int index) {
    return RegistersOf(masm_.target(), RuntimeArgument(index), word_);
  };
  Keep(argument(1) | argument(2));
  if (first_argument.is_none()) {
    masm_.CopyThread(RuntimeArgument(0));
  } else {
    masm_.Copy(RuntimeArgument(0), first_argument, word_);
  }
  Keep(argument(0) | argument(1) | argument(2));
  masm_.Call(Reach(masm_, function));
  masm_.RecordSafepoint(result);
  Keep({});
}

Location Recipe::RuntimeArgument(int index) const {
  return gangway::RuntimeArgument(context_.abi, plan_.frame.size, index);
}

}  // namespace gangway
