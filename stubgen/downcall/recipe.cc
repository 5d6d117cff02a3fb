// The fast path.
#include "recipe.h"

#include "values/runtime_calls.h"

namespace gangway {

Recipe::Recipe(JniMacroAssembler& masm, const StubContext& context, const StubPlan& plan,
               Exits exits)
    : masm_(masm),
      context_(context),
      plan_(plan),
      layout_(plan.layout),
      call_(plan.layout.call),
      exits_(exits),
      word_(context.abi.word()),
      native_registers_(ArgumentRegisters(layout_.native)),
      result_address_(StableResultAddress()),
      argument_registers_(RegistersOf(masm.target(), layout_.runtime.arguments)),
      method_(layout_.runtime.method) {
  if (layout_.runtime.result.is_address()) {
    argument_registers_ = argument_registers_ | Registers(layout_.runtime.result);
  }
  masm_.SetRuntime(context.layout, context.paths, context.policy(), layout_.runtime.thread_base);
  moves_.reserve(2 * layout_.native.parameters.size() + 4);
}

void Recipe::EmitStub() {
  BuildFrame();
  EmitCall();
  RemoveFrame();
  masm_.BeginSlowPaths();
  TakeDetour();
  EmitSlowPaths();
  EmitLastExit();
}

void Recipe::EmitCall() {
  masm_.SetMethodSlot(plan_.frame.method);
  if (call_.is_critical()) return EmitCriticalCall();
  EmitHead();
  EmitTail();
}

void Recipe::EmitCriticalCall() {
  PassArguments();
  CallNative();
  if (plan_.is_tail_call) return;
  CaptureErrno();
  NormalizeResult();
  ReturnResult();
}

void Recipe::EmitHead() {
  PassArguments();
  PublishInlineFrame();
  EnterSteps();
  PushLocalFrame();
  ClassBarrier();
  EntryHook();
  Lock();
  HoldNative();
  EnterNative();
  PassContext();
  CallNative();
}

void Recipe::EmitTail() {
  CaptureErrno();
  NormalizeResult();
  HoldZero();
  LeaveNative();
  SuspendCheck();
  Unlock();
  ExceptionPoll();
  DecodeResult();
  ReturnResult();
  PopLocalFrame();
  RetractFrame();
  StoreResult();
}

void Recipe::PushLocalFrame() {
  if (plan_.frame.cookie.is_none()) return;
  masm_.BeginPhase("push local frame");
  masm_.PushLocalFrame(plan_.frame.cookie);
}

void Recipe::ClassBarrier() {
  if (!context_.GuardsClass(call_)) return;
  masm_.BeginPhase("read barrier check");
  masm_.JumpIfAnyBit(Reach(masm_, LayoutField::kBarrierFlag), 4, ~0U, barrier_.slow);
  masm_.Bind(barrier_.back);
}

void Recipe::EntryHook() {
  if (!context_.policy().hooks) return;
  masm_.BeginPhase("entry hook check");
  masm_.HookCheck(hook_.slow);
  masm_.Bind(hook_.back);
}

void Recipe::Lock() {
  if (!call_.modifiers().is_synchronized) return;
  masm_.BeginPhase("monitor enter");
  if (!context_.layout.lock_word) return CallBefore(LayoutField::kLock);
  const MacroAssembler::Scratch object(masm_);
  LoadObject(object);
  masm_.MonitorEnter(object, lock_.slow);
  masm_.Bind(lock_.back);
}

// A method that may move cannot be read in the native state.
void Recipe::HoldNative() {
  if (plan_.frame.native.is_none()) return;
  masm_.BeginPhase("load native");
  const MacroAssembler::Scratch native(masm_);
  masm_.LoadField(native, LayoutField::kNative, word_);
  masm_.Copy(plan_.frame.native, native.location(), word_);
}

void Recipe::EnterNative() {
  if (context_.policy().polls == Polls::kCall || context_.PassesToken(call_)) {
    masm_.BeginPhase("runtime call before");
    CallBefore(call_.is_normal() ? LayoutField::kNativeStart : LayoutField::kFastStart);
  } else if (call_.is_normal()) {
    masm_.BeginPhase("transition to native");
    masm_.TransitionToNative(enter_.slow);
    masm_.Bind(enter_.back);
  }
}

void Recipe::PrepareVariadicCall() {
  RegisterSet live = CallRegisters();
  for (const auto& [core, original] : layout_.native.float_copies) {
    masm_.BeginPhase("copy floats to core registers");
    masm_.Copy(Location::In(core), original.location, original.size);
    live.Add(core);
    Keep(live);
  }
  if (const std::optional<int> count = layout_.native.vector_count) {
    const Register counter = *layout_.native.convention->vector_count;
    masm_.BeginPhase("count vector registers");
    masm_.Copy(Location::In(counter), Location::Constant(*count), 4);
    Keep(live | RegisterSet{counter});
  }
}

void Recipe::CallNative() {
  if (call_.signature().fixed_count) PrepareVariadicCall();
  masm_.BeginPhase(plan_.is_tail_call ? "tail call" : "native call");
  if (plan_.is_tail_call) return masm_.TailCall(Reach(masm_, LayoutField::kNative));
  if (exits_.direct_call) {
    masm_.Call(*exits_.direct_call);
  } else if (!plan_.frame.native.is_none()) {
    masm_.Call(plan_.frame.native);
  } else {
    masm_.Call(Reach(masm_, LayoutField::kNative));
  }
  masm_.SetMethod(plan_.frame.method);
  masm_.RecordSafepoint(ResultState::kNone);
  masm_.RegainPopped(layout_.native.popped_size);
  KeepNativeResult();
}

// First of all, as any call into the runtime may change errno.
void Recipe::CaptureErrno() {
  if (!call_.modifiers().captures_errno) return;
  masm_.BeginPhase("capture errno");
  masm_.CaptureErrno();
}

// A native may leave anything above a small result, and any byte but 0 is true.
void Recipe::NormalizeResult() {
  masm_.BeginPhase("normalize result");
  const Value& result = layout_.native.result;
  if (const Binding& binding = result.front(); binding.extension != Extension::kNone) {
    const bool is_boolean = call_.result() == CScalar::kBool;
    masm_.Copy({binding.location, binding.location, static_cast<uint8_t>(binding.size), 4,
                is_boolean ? Extension::kBoolean : binding.extension});
  }
  if (plan_.parks_result) ParkResult();
}

void Recipe::HoldZero() {
  if (!plan_.zero) return;
  masm_.BeginPhase("zero for the checks");
  masm_.Copy(Location::In(*plan_.zero), Location::Constant(0), 4);
  masm_.SetZero(plan_.zero);
  KeepNativeResult();
}

void Recipe::LeaveNative() {
  if (context_.policy().polls == Polls::kCall) {
    masm_.BeginPhase("runtime call after");
    CallRuntime(call_.is_normal() ? LayoutField::kNativeEnd : LayoutField::kFastEnd,
                RawResultState());
    masm_.JumpIfAnyBit(Location::In(context_.abi.c.core_results[0]), 4, ~0U, suspend_.slow);
  } else if (context_.PassesToken(call_)) {
    masm_.BeginPhase("runtime call after");
    CallRuntime(LayoutField::kNativeEnd, RawResultState(), plan_.frame.token);
  } else if (call_.is_normal()) {
    masm_.BeginPhase("transition to runnable");
    masm_.TransitionToRunnable(leave_failed_);
  }
}

// Nothing may touch the heap or a handle between the transition and this check.
void Recipe::SuspendCheck() {
  masm_.BeginPhase("suspend check");
  if (context_.policy().polls == Polls::kInline)
    masm_.SuspendCheck(suspend_.slow, call_.is_normal());
  masm_.Polls(suspend_.slow, call_.is_normal());
  masm_.Bind(suspend_.back);
  if (call_.is_normal()) masm_.FinishTransition();
}

void Recipe::Unlock() {
  if (!call_.modifiers().is_synchronized) return;
  masm_.BeginPhase("monitor exit");
  if (!context_.layout.lock_word) return CallUnlock();
  const MacroAssembler::Scratch object(masm_);
  LoadObject(object);
  masm_.MonitorExit(object, unlock_.slow);
  masm_.Bind(unlock_.back);
}

void Recipe::ExceptionPoll() {
  masm_.BeginPhase("exception poll");
  masm_.ExceptionPoll(throw_);
}

// No safepoint follows, so the reference never has to be a root on this path.
void Recipe::DecodeResult() {
  if (!call_.result().is_reference()) return;
  masm_.BeginPhase("decode result");
  if (plan_.parks_result) UnparkResult();
  if (context_.passes_raw()) return;
  masm_.DecodeHandle(layout_.native.result.location().reg, decode_.slow, decode_.back);
}

void Recipe::ReturnResult() {
  masm_.BeginPhase("move result");
  ConvertResult(plan_.parks_result && !call_.result().is_reference());
  masm_.Bind(result_ready_);
}

void Recipe::PopLocalFrame() {
  if (plan_.frame.cookie.is_none()) return;
  masm_.BeginPhase("pop local frame");
  masm_.PopLocalFrame(plan_.frame.cookie);
}

}  // namespace gangway
