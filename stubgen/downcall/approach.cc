#include "approach.h"

namespace gangway {

void Approach::Enter(bool guards_class) {
  EnterSteps();
  FindErrno();
  PushLocalFrame();
  if (guards_class) Unless(generic::kNoClass, [this] { ClassBarrier(); });
  EntryHook();
  if (frame_.modifiers.is_synchronized) Unless(generic::kNoMonitor, [this] { Lock(); });
  HoldNative();
  EnterNative();
}

void Approach::EnterSteps() {
  if (context_.layout.steps.enter.empty()) return;
  masm_.BeginPhase("enter steps");
  jni_.Stores(context_.layout.steps.enter);
}

void Approach::FindErrno() {
  if (slots_.kept_errno.is_none()) return;
  masm_.BeginPhase("find errno");
  Unless(generic::kNoErrno, [this] { CallBefore(LayoutField::kErrnoLocation); });
}

void Approach::PushLocalFrame() {
  if (slots_.cookie.is_none()) return;
  masm_.BeginPhase("push local frame");
  jni_.PushLocalFrame(slots_.cookie);
}

template <typename Check>
void Approach::CallIfFails(LayoutField function, const char* phase, Check check) {
  const SlowCall call = {masm_.NewLabel(), masm_.NewLabel(), phase, function};
  check(call.slow);
  masm_.Bind(call.back);
  if (masm_.IsUsed(call.slow)) slow_calls_.push_back(call);
}

void Approach::ClassBarrier() {
  masm_.BeginPhase("read barrier check");
  CallIfFails(LayoutField::kReadBarrier, "slow path: read barrier", [&](Label slow) {
    masm_.JumpIfAnyBit(Reach(jni_, LayoutField::kBarrierFlag), 4, ~0U, slow);
  });
}

void Approach::EntryHook() {
  if (!context_.policy().hooks) return;
  masm_.BeginPhase("entry hook check");
  CallIfFails(LayoutField::kMethodEntry, "slow path: entry hook",
              [&](Label slow) { jni_.HookCheck(slow); });
}

void Approach::Lock() {
  masm_.BeginPhase("monitor enter");
  if (!context_.layout.lock_word) return CallBefore(LayoutField::kLock);
  CallIfFails(LayoutField::kLock, "slow path: monitor enter", [&](Label slow) {
    const MacroAssembler::Scratch object(masm_);
    LoadObject(object);
    jni_.MonitorEnter(object, slow);
  });
}

// A method that may move cannot be read in the native state.
void Approach::HoldNative() {
  if (slots_.native.is_none()) return;
  masm_.BeginPhase("load native");
  const MacroAssembler::Scratch native(masm_);
  jni_.LoadField(native, LayoutField::kNative, word_);
  masm_.Copy(slots_.native, native.location(), word_);
}

void Approach::EnterNative() {
  if (context_.policy().polls == Polls::kCall || !slots_.token.is_none()) {
    masm_.BeginPhase("runtime call before");
    CallBefore(frame_.is_normal() ? LayoutField::kNativeStart : LayoutField::kFastStart);
  } else if (frame_.is_normal()) {
    masm_.BeginPhase("transition to native");
    if (context_.policy().transition != Transition::kCas) return jni_.TransitionToNative({});
    CallIfFails(LayoutField::kNativeStart, "slow path: transition to native",
                [&](Label slow) { jni_.TransitionToNative(slow); });
  }
}

void Approach::CallBefore(LayoutField function) {
  SaveArguments();
  if (function == LayoutField::kLock || function == LayoutField::kReadBarrier) {
    PassObjectHandle(RuntimeArgument(1));
  }
  CallRuntime(function, ResultState::kNone);
  const Location result = Location::In(context_.abi.c.core_results[0]);
  if (function == LayoutField::kNativeStart && !slots_.token.is_none()) {
    masm_.Copy(slots_.token, result, word_);
  }
  if (function == LayoutField::kErrnoLocation) masm_.Copy(slots_.kept_errno, result, word_);
  if (function == LayoutField::kLock || function == LayoutField::kMethodEntry) {
    jni_.ExceptionPoll(abandon_);
  }
  RestoreArguments();
}

void Approach::EmitSlowCalls() {
  jni_.SetMethod(slots_.method);
  for (const auto& [slow, back, phase, function] : slow_calls_) {
    masm_.BeginPhase(phase);
    masm_.Bind(slow);
    CallBefore(function);
    masm_.Jump(back);
  }
}

}  // namespace gangway
