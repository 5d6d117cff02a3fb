// The tail's fast path.
#include "tail.h"

namespace gangway {

void Tail::EmitFastPath() {
  KeepNativeResult();
  CaptureErrno();
  NormalizeResult();
  if (frame_.is_critical()) return ReturnResult();
  MoveErrno(slots_.kept_errno.Plus(word_), Location::Through(slots_.kept_errno));
  HoldZero();
  LeaveNative();
  SuspendCheck();
  if (frame_.modifiers.is_synchronized) Unless(generic::kNoMonitor, [this] { Unlock(); });
  ExceptionPoll();
  DecodeResult();
  ReturnResult();
  PopLocalFrame();
  RetractFrame();
  StoreResult();
}

// First of all, as any call into the runtime may change errno.
void Tail::CaptureErrno() {
  if (!context_.CopiesErrno(frame_.modifiers)) return;
  masm_.BeginPhase("capture errno");
  Unless(generic::kNoErrno, [this] { jni_.CaptureErrno(); });
}

void Tail::MoveErrno(Location to, Location from) {
  if (slots_.kept_errno.is_none()) return;
  masm_.BeginPhase("keep errno");
  Unless(generic::kNoErrno, [&] { masm_.Copy(to, from, 4); });
}

void Tail::HoldZero() {
  if (!frame_.zero) return;
  masm_.BeginPhase("zero for the checks");
  masm_.Copy(Location::In(*frame_.zero), Location::Constant(0), 4);
  masm_.SetZero(frame_.zero);
  KeepNativeResult();
}

void Tail::LeaveNative() {
  if (context_.policy().polls == Polls::kCall) {
    masm_.BeginPhase("runtime call after");
    CallRuntime(frame_.is_normal() ? LayoutField::kNativeEnd : LayoutField::kFastEnd,
                RawResultState());
    masm_.JumpIfAnyBit(Location::In(context_.abi.c.core_results[0]), 4, ~0U, suspend_.slow);
  } else if (!slots_.token.is_none()) {
    masm_.BeginPhase("runtime call after");
    CallRuntime(LayoutField::kNativeEnd, RawResultState(), slots_.token);
  } else if (frame_.is_normal()) {
    masm_.BeginPhase("transition to runnable");
    jni_.TransitionToRunnable(leave_failed_);
  }
}

// Nothing may touch the heap or a handle between the transition and this check.
void Tail::SuspendCheck() {
  masm_.BeginPhase("suspend check");
  if (context_.policy().polls == Polls::kInline) {
    jni_.SuspendCheck(suspend_.slow, frame_.is_normal());
  }
  jni_.Polls(suspend_.slow, frame_.is_normal());
  masm_.Bind(suspend_.back);
  if (frame_.is_normal()) jni_.FinishTransition();
}

void Tail::Unlock() {
  masm_.BeginPhase("monitor exit");
  if (!context_.layout.lock_word) return CallUnlock();
  const MacroAssembler::Scratch object(masm_);
  LoadObject(object);
  jni_.MonitorExit(object, unlock_.slow);
  masm_.Bind(unlock_.back);
}

void Tail::CallUnlock() {
  Keep({});
  PassObjectHandle(RuntimeArgument(1));
  CallRuntime(LayoutField::kUnlock, RawResultState());
}

void Tail::ExceptionPoll() {
  masm_.BeginPhase("exception poll");
  jni_.ExceptionPoll(throw_);
}

// No safepoint follows, so the reference never has to be a root on this path.
void Tail::DecodeResult() {
  if (!result_.is_reference()) return;
  masm_.BeginPhase("decode result");
  if (frame_.parks_result) UnparkResult();
  if (context_.passes_raw()) return;
  jni_.DecodeHandle(result_.native.location().reg, decode_.slow, decode_.back);
}

void Tail::ReturnResult() {
  masm_.BeginPhase("move result");
  ConvertResult(frame_.parks_result && !result_.is_reference());
  masm_.Bind(result_ready_);
  MoveErrno(Location::Through(slots_.kept_errno), slots_.kept_errno.Plus(word_));
}

void Tail::PopLocalFrame() {
  if (slots_.cookie.is_none()) return;
  masm_.BeginPhase("pop local frame");
  jni_.PopLocalFrame(slots_.cookie);
}

// Without this, a runtime could not tell a live top frame from a dead one.
void Tail::RetractFrame() {
  masm_.Bind(locals_popped_);
  masm_.BeginPhase("retract frame");
  ExitSteps();
  masm_.SetZero(std::nullopt);
}

void Tail::ExitSteps() {
  jni_.Stores(context_.layout.steps.exit);
  jni_.RetractFrame();
}

void Tail::RemoveFrame() {
  masm_.BeginPhase("epilogue");
  ReturnBesideStoredResult();
  masm_.RestoreFloats(SavedFloats());
  masm_.RemoveFrameAndReturn(frame_.popped_size);
}

}  // namespace gangway
