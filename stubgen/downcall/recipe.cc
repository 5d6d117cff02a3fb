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
  masm_.SetRuntime(context.layout, context.policy().transition, layout_.runtime.thread_base);
  moves_.reserve(2 * layout_.native.parameters.size() + 4);
}

void Recipe::EmitStub() {
  BuildFrame();
  EmitCall();
  RemoveFrame();
  masm_.BeginSlowPaths();
  EmitSlowPaths();
}

void Recipe::EmitCall() {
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
  PushLocalFrame();
  EntryHook();
  Lock();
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
}

// The frame is published before its roots are stored, because the stack pointer is then at the
// method slot. That is safe: nobody reads the roots of a runnable thread.
void Recipe::BuildFrame() {
  masm_.BeginPhase("prologue");
  masm_.BeginFunction(plan_.is_tail_call ? Linkage() : context_.linkage());
  FindMethodAndArray();
  if (plan_.is_tail_call) return;
  const bool publishes = !call_.is_critical();
  masm_.PushFrame(publishes ? std::optional(method_.reg) : std::nullopt, plan_.saved.core);
  Keep(CallerRegisters());
  const RuntimeSide& caller = layout_.runtime;
  if (!caller.thread.is_none() && plan_.saved.core.Contains(caller.thread_base.reg)) {
    masm_.Copy(Location::In(caller.thread_base.reg), caller.thread, word_);
  }
  if (publishes) {
    masm_.BeginPhase("publish frame");
    masm_.PublishFrame(plan_.frame.method);
  }
  masm_.BeginPhase("reserve frame");
  masm_.GrowFrameTo(plan_.frame.size - (plan_.pushes_parameters ? layout_.native.stack_size : 0));
  masm_.SaveFloats(plan_.saved.floats, plan_.frame.floats);
}

void Recipe::PublishInlineFrame() {
  if (!plan_.is_inline) return;
  masm_.BeginPhase("publish frame");
  if (!StoresMethodWithArguments()) {
    masm_.Copy(plan_.frame.method, Location::In(layout_.native.method), word_);
  }
  masm_.PublishFrame(plan_.frame.method);
}

void Recipe::PushLocalFrame() {
  if (plan_.frame.cookie.is_none()) return;
  masm_.BeginPhase("push local frame");
  masm_.PushLocalFrame(plan_.frame.cookie);
}

void Recipe::EntryHook() {
  if (!context_.policy().hooks) return;
  masm_.BeginPhase("entry hook check");
  masm_.HookCheck(hook_.slow);
  masm_.Bind(hook_.back);
}

void Recipe::Lock() {
  if (!call_.is_synchronized) return;
  masm_.BeginPhase("monitor enter");
  if (!context_.layout.lock_word) return CallBefore(EntryPoint::kLock);
  const MacroAssembler::Scratch object(masm_);
  LoadMonitorObject(object);
  masm_.MonitorEnter(object, lock_.slow);
  masm_.Bind(lock_.back);
}

void Recipe::EnterNative() {
  if (context_.policy().polls == Polls::kCall) {
    masm_.BeginPhase("runtime call before");
    CallBefore(call_.is_normal() ? EntryPoint::kNativeStart : EntryPoint::kFastStart);
  } else if (call_.is_normal()) {
    masm_.BeginPhase("transition to native");
    masm_.TransitionToNative(enter_.slow);
    masm_.Bind(enter_.back);
  }
}

void Recipe::CallNative() {
  const Location native = Location::At(layout_.native.method, *context_.layout.method.native);
  if (const std::optional<int> count = layout_.native.vector_count) {
    masm_.BeginPhase("count vector registers");
    masm_.Copy(Location::In(*layout_.native.convention->vector_count), Location::Constant(*count),
               4);
  }
  masm_.BeginPhase(plan_.is_tail_call ? "tail call" : "native call");
  if (plan_.is_tail_call) return masm_.TailCall(native);
  exits_.direct_call ? masm_.Call(*exits_.direct_call) : masm_.Call(native);
  masm_.RecordSafepoint(ResultState::kNone);
  masm_.RegainPopped(layout_.native.popped_size);
  KeepNativeResult();
}

// First of all, as any call into the runtime may change errno.
void Recipe::CaptureErrno() {
  if (!call_.captures_errno) return;
  masm_.BeginPhase("capture errno");
  masm_.CaptureErrno();
}

// A native may leave anything above a small result, and any byte but 0 is true.
void Recipe::NormalizeResult() {
  masm_.BeginPhase("normalize result");
  const Value& result = layout_.native.result;
  if (const Binding& binding = result.front(); binding.extension != Extension::kNone) {
    const bool is_boolean = call_.result.type == CScalar::kBool;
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
    CallRuntime(call_.is_normal() ? EntryPoint::kNativeEnd : EntryPoint::kFastEnd,
                RawResultState());
    masm_.JumpIfAnyBit(Location::In(context_.abi.c.core_results[0]), 4, ~0U, suspend_.slow);
  } else if (call_.is_normal()) {
    masm_.BeginPhase("transition to runnable");
    masm_.TransitionToRunnable(leave_failed_);
  }
}

// Nothing may touch the heap or a handle between the transition and this check.
void Recipe::SuspendCheck() {
  if (context_.policy().polls == Polls::kInline) {
    masm_.BeginPhase("suspend check");
    masm_.SuspendCheck(suspend_.slow, call_.is_normal());
  }
  masm_.Bind(suspend_.back);
}

void Recipe::Unlock() {
  if (!call_.is_synchronized) return;
  masm_.BeginPhase("monitor exit");
  if (!context_.layout.lock_word) return CallUnlock();
  const MacroAssembler::Scratch object(masm_);
  LoadMonitorObject(object);
  masm_.MonitorExit(object, unlock_.slow);
  masm_.Bind(unlock_.back);
}

void Recipe::ExceptionPoll() {
  masm_.BeginPhase("exception poll");
  masm_.ExceptionPoll(throw_);
}

// No safepoint follows, so the reference never has to be a root on this path.
void Recipe::DecodeResult() {
  if (!call_.result.is_reference) return;
  masm_.BeginPhase("decode result");
  if (plan_.parks_result) UnparkResult();
  masm_.DecodeHandle(layout_.native.result.location().reg, decode_.slow, decode_.back);
}

void Recipe::ReturnResult() {
  masm_.BeginPhase("move result");
  ConvertResult(plan_.parks_result && !call_.result.is_reference);
  masm_.Bind(result_ready_);
}

void Recipe::PopLocalFrame() {
  if (plan_.frame.cookie.is_none()) return;
  masm_.BeginPhase("pop local frame");
  masm_.PopLocalFrame(plan_.frame.cookie);
}

// Without this, a runtime could not tell a live top frame from a dead one.
void Recipe::RetractFrame() {
  masm_.Bind(locals_popped_);
  masm_.BeginPhase("retract frame");
  masm_.RetractFrame();
  masm_.SetZero(std::nullopt);
}

void Recipe::RemoveFrame() {
  if (plan_.is_tail_call) return;
  masm_.BeginPhase("epilogue");
  ReturnBesideStoredResult();
  masm_.RestoreFloats(plan_.saved.floats, plan_.frame.floats);
  masm_.RemoveFrameAndReturn(layout_.runtime.popped_size);
}

}  // namespace gangway
