// What lies after the return.
#include "tail.h"

namespace gangway {

void Tail::EmitRarePaths() {
  if (frame_.is_critical()) return;
  DeliverException();
  SlowDecode();
  SlowUnlock();
  SlowLeaveNative();
}

void Tail::Rejoin(Label label) {
  if (frame_.zero) masm_.Copy(Location::In(*frame_.zero), Location::Constant(0), 4);
  masm_.Jump(label);
}

void Tail::DeliverException() {
  if (!context_.Has(LayoutField::kException)) return;
  masm_.BeginPhase("slow path: deliver exception");
  masm_.Bind(throw_);
  Keep({});
  if (!frame_.parks_result && result_.native.location().is_x87()) ParkResult();
  if (!context_.calls_leave()) masm_.Bind(abandon_);
  masm_.Bind(deliver_);
  if (!slots_.cookie.is_none()) jni_.PopLocalFrame(slots_.cookie);
  if (context_.Has(LayoutField::kDeliverException)) {
    CallRuntime(LayoutField::kDeliverException, ResultState::kNone);
  }
  if (exception_exit_) {
    ExitSteps();
    masm_.Jump(*exception_exit_);
  } else if (!frame_.is_inline && context_.Has(LayoutField::kExceptionExit)) {
    // An unwinder that reads the code may not know an epilogue that ends in a jump. So that one
    // goes last, where tables of its own can describe it and no other jump passes it.
    context_.abi.finds_epilogues_in_code ? masm_.Jump(last_exit_) : JumpToExceptionExit();
  } else {
    ReturnZero();
    Rejoin(locals_popped_);
  }
}

// One path suspends, unlocks, decodes and calls `leave`, so lazy local frames and exit hooks need
// only a flag that the suspend check tests anyway.
void Tail::SlowReturn() {
  if (!masm_.IsUsed(suspend_.slow)) return;
  masm_.BeginPhase("slow path: suspend");
  masm_.Bind(suspend_.slow);
  if (!frame_.parks_result) ParkResult();
  Keep({});
  CallRuntime(LayoutField::kSuspend, RawResultState());
  if (context_.calls_leave()) return FinishSlowReturn();
  if (!frame_.parks_result) UnparkResult();
  Rejoin(suspend_.back);
}

// `leave` pops the local frame that the handle may point into, and shows the result to hooks. So
// this path cannot rejoin the fast one until it has unlocked and decoded for itself.
void Tail::FinishSlowReturn() {
  if (frame_.is_normal()) jni_.FinishTransition();
  if (frame_.modifiers.is_synchronized) Unless(generic::kNoMonitor, [this] { CallUnlock(); });
  const bool is_reference = result_.is_reference();
  if (is_reference) DecodeIntoSlot();

  masm_.BeginPhase("slow path: leave");
  const Label leave = masm_.NewLabel();
  masm_.Bind(leave);
  const ResultState state = is_reference ? ResultState::kReference : RawResultState();
  Keep({});
  masm_.Copy(RuntimeArgument(2), Location::Constant(static_cast<int>(state)), 4);
  Keep(Registers(RuntimeArgument(2)));
  if (state == ResultState::kNone) {
    masm_.Copy(RuntimeArgument(1), Location::Constant(0), word_);
  } else {
    masm_.CopyAddress(RuntimeArgument(1), HasMovedResult()
                                              ? Location::Through(frame_.generic->result_address)
                                              : frame_.ResultBytes());
  }
  CallRuntime(LayoutField::kLeave, state);
  jni_.ExceptionPoll(deliver_);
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
void Tail::DecodeIntoSlot() {
  masm_.BeginPhase("slow path: decode result");
  jni_.ExceptionPoll(abandon_);
  if (context_.passes_raw()) return;
  UnparkResult();
  const Register handle = result_.native.location().reg;
  const Label decoded = masm_.NewLabel();
  if (context_.layout.handle_tag_mask == 0) {
    jni_.DecodeHandle(handle, decoded, decoded);
  } else {
    masm_.JumpIfNull(handle, decoded);
    CallDecodeHandle();
    masm_.Bind(decoded);
  }
  masm_.Copy(slots_.result, Location::In(handle), word_);
}

void Tail::SlowDecode() {
  if (!masm_.IsUsed(decode_.slow)) return;
  masm_.BeginPhase("slow path: tagged handle");
  masm_.Bind(decode_.slow);
  CallDecodeHandle();
  Rejoin(decode_.back);
}

void Tail::SlowUnlock() {
  if (!masm_.IsUsed(unlock_.slow)) return;
  masm_.BeginPhase("slow path: monitor exit");
  masm_.Bind(unlock_.slow);
  CallUnlock();
  Rejoin(unlock_.back);
}

void Tail::SlowLeaveNative() {
  if (!masm_.IsUsed(leave_failed_)) return;
  masm_.BeginPhase("slow path: transition to runnable");
  masm_.Bind(leave_failed_);
  Keep({});
  CallRuntime(LayoutField::kNativeEnd, RawResultState());
  masm_.Jump(suspend_.slow);
}

// Takes the handle from the native's result register, and leaves the reference there.
void Tail::CallDecodeHandle() {
  const Location result = result_.native.location();
  Keep({});
  masm_.Copy(RuntimeArgument(1), result, word_);
  CallRuntime(LayoutField::kDecodeHandle, ResultState::kHandle);
  if (context_.layout.reference_size < word_) masm_.Copy({result, result, 4, 8, Extension::kZero});
}

void Tail::EmitLastExit() {
  if (!masm_.IsUsed(last_exit_)) return;
  masm_.BeginPhase("slow path: exception exit");
  masm_.Bind(last_exit_);
  Keep({});
  JumpToExceptionExit();
}

// No convention preserves the first result register, so that can carry the address.
void Tail::JumpToExceptionExit() {
  const Register exit = context_.abi.c.core_results[0];
  ExitSteps();
  jni_.LoadField(exit, LayoutField::kExceptionExit, word_);
  Keep({exit});
  masm_.RestoreFloats(SavedFloats());
  masm_.RemoveFrame();
  masm_.TailCall(Location::In(exit));
}

}  // namespace gangway
