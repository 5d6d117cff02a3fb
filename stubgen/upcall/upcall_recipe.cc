// The thread's part of an upcall. upcall_values.cc has the arguments and the result.
#include "upcall_recipe.h"

#include <cstddef>

#include <gangway/callback.h>

#include "values/runtime_calls.h"

namespace gangway {

UpcallRecipe::UpcallRecipe(MacroAssembler& masm, const StubContext& context, const UpcallPlan& plan)
    : masm_(masm),
      context_(context),
      plan_(plan),
      sides_(plan.sides),
      word_(context.abi.word()),
      jni_(masm, context, sides_.runtime.thread_base) {
  constexpr auto kAt = [](Field field) { return static_cast<size_t>(field) * sizeof(void*); };
  static_assert(offsetof(gangway_callback, handler) == kAt(Field::kHandler) &&
                offsetof(gangway_callback, data) == kAt(Field::kData) &&
                offsetof(gangway_callback, attach) == kAt(Field::kAttach) &&
                offsetof(gangway_callback, thread_offset) == kAt(Field::kThreadOffset));
}

void UpcallRecipe::EmitStub() {
  BuildFrame();
  if (sides_.call.is_critical()) {
    CallHandler();
    Return();
    masm_.BeginSlowPaths();
    return CallAgain();
  }
  FindThread();
  BecomeRunnable();
  EmitVisit(from_native_);
  BecomeNative();
  masm_.Bind(return_);
  Return();

  masm_.BeginSlowPaths();
  SlowVisit(from_native_);
  SlowAttach();
  SlowTransitions();
  AlreadyRunnable();
  CallAgain();
}

void UpcallRecipe::BuildFrame() {
  masm_.BeginPhase("prologue");
  masm_.BeginFunction(context_.linkage());
  masm_.PushFrame(std::nullopt, plan_.saved.core);
  masm_.GrowFrameTo(plan_.frame.size);
  KeepArguments();
  masm_.SaveFloats(plan_.frame.floats);
  masm_.AlignBlock(plan_.frame.result,
                   static_cast<int32_t>(sides_.call.result().AlignmentOn(masm_.target())));
  if (sides_.native.result.is_address()) {
    masm_.Copy(plan_.frame.result_address, sides_.native.result.location(), word_);
  }
  CheckAlignment();
}

void UpcallRecipe::CheckAlignment() {
  if (context_.abi.stack_alignment == context_.abi.callers_alignment) return;
  masm_.BeginPhase("alignment check");
  masm_.JumpIfStackMisaligned(context_.abi.stack_alignment, misaligned_);
}

// The stub calls itself with the arguments one step lower, until that makes it aligned. Each frame
// then has a fixed size, which is all that unwind events can say.
void UpcallRecipe::CallAgain() {
  if (!masm_.IsUsed(misaligned_)) return;
  const NativeAbi& abi = context_.abi;
  const Placement& c = sides_.native;
  const int32_t size =
      plan_.frame.size + AlignUp(c.stack.size, abi.stack_alignment) + abi.callers_alignment;
  masm_.BeginPhase("slow path: misaligned stack");
  masm_.Bind(misaligned_);
  KeepArguments();
  masm_.GrowFrameTo(size);
  masm_.CopyBytes(Location::Stack(-size), Location::Stack(0), c.stack.size);
  masm_.CallWithArguments(CallbackField(Field::kStub), {.popped = c.stack.popped});
  Keep(RegisterSet{abi.c.core_results[0], abi.c.core_results[1]});
  masm_.RestoreFloats(plan_.frame.floats);
  masm_.RemoveFrameAndReturn(c.stack.popped);
}

// A thread behind a segment is only looked up to see that it is attached.
void UpcallRecipe::FindThread() {
  masm_.BeginPhase("find thread");
  const Location base = sides_.runtime.thread_base;
  std::optional<MacroAssembler::Scratch> spare;
  const Register thread = base.kind == Location::Kind::kMemory ? base.reg : spare.emplace(masm_);
  masm_.Copy(Location::In(thread), CallbackField(Field::kThreadOffset), word_);
  masm_.JumpIfNull(thread, attach_.slow);
  masm_.LoadThreadLocal(thread);
  masm_.JumpIfNull(thread, attach_.slow);
  masm_.Bind(attach_.back);
}

// Flags may share the word under `cas`, so there one bit that tells the two states apart is tested.
void UpcallRecipe::JumpIfRunnable(Label runnable) {
  const Layout& layout = context_.layout;
  const Reach state(jni_, LayoutField::kState);
  if (context_.policy().transition != Transition::kCas) {
    const MacroAssembler::Scratch value(masm_);
    masm_.Copy(value.location(), state, 4);
    return masm_.JumpIfNotEqual(value, layout.native_state, 4, runnable);
  }
  const uint32_t different = layout.runnable_state ^ layout.native_state;
  const uint32_t bit = different & -different;
  if ((layout.runnable_state & bit) != 0) return masm_.JumpIfAnyBit(state, 4, bit, runnable);
  const Label native = masm_.NewLabel();
  masm_.JumpIfAnyBit(state, 4, bit, native);
  masm_.Jump(runnable);
  masm_.Bind(native);
}

// The same steps as a downcall's return, with the waiting downcall's frame still the top one.
void UpcallRecipe::BecomeRunnable() {
  masm_.BeginPhase("transition to runnable");
  JumpIfRunnable(runnable_);
  if (context_.policy().polls == Polls::kCall) return CallRuntimeToEnter();
  jni_.TransitionToRunnable(enter_.slow);
  masm_.BeginPhase("suspend check");
  jni_.SuspendCheck(from_native_.suspend.slow, true);
  masm_.Bind(enter_.back);
}

// No managed code may start with an exception pending. So once a callback has left one, the later
// ones return zero until the C function that calls them gives up or ends.
void UpcallRecipe::EmitVisit(const Visit& visit) {
  masm_.Bind(visit.suspend.back);
  LinkFrame();
  masm_.BeginPhase("exception poll");
  jni_.ExceptionPoll(visit.no_result);
  if (context_.Has(LayoutField::kStackLimit)) {
    masm_.BeginPhase("stack check");
    masm_.JumpIfStackBelow(Reach(jni_, LayoutField::kStackLimit), visit.overflow.slow);
    masm_.Bind(visit.overflow.back);
  }
  CallHandler();
  masm_.BeginPhase("exception poll");
  jni_.ExceptionPoll(visit.uncaught);
  masm_.Bind(visit.unlink);
  UnlinkFrame();
}

void UpcallRecipe::LinkFrame() {
  masm_.BeginPhase("link frame");
  const Reach top_upcall(jni_, LayoutField::kTopUpcall);
  masm_.Moves(
      {{Move::Copy(plan_.frame.link, top_upcall, word_),
        Move::Copy(plan_.frame.link.Plus(word_), Reach(jni_, LayoutField::kTopFrame), word_)}});
  masm_.StoreAddress(top_upcall, plan_.frame.link);
  jni_.RetractFrame();
}

void UpcallRecipe::UnlinkFrame() {
  masm_.BeginPhase("unlink frame");
  masm_.Copy(Reach(jni_, LayoutField::kTopFrame), plan_.frame.link.Plus(word_), word_);
  masm_.Copy(Reach(jni_, LayoutField::kTopUpcall), plan_.frame.link, word_);
}

void UpcallRecipe::BecomeNative() {
  masm_.BeginPhase("transition to native");
  if (context_.policy().polls == Polls::kCall) {
    CallRuntime(LayoutField::kNativeStart);
  } else {
    jni_.TransitionToNative(leave_failed_);
  }
}

void UpcallRecipe::Return() {
  masm_.BeginPhase("move result");
  LoadResult();
  Keep(RegistersOf(masm_.target(), sides_.native.result) |
       RegisterSet{context_.abi.c.core_results[0]});
  masm_.BeginPhase("epilogue");
  masm_.RestoreFloats(plan_.frame.floats);
  masm_.RemoveFrameAndReturn(sides_.native.stack.popped);
}

void UpcallRecipe::SlowVisit(const Visit& visit) {
  if (masm_.IsUsed(visit.suspend.slow)) {
    masm_.BeginPhase("slow path: suspend");
    masm_.Bind(visit.suspend.slow);
    SaveArguments();
    CallRuntime(LayoutField::kSuspend);
    RestoreArguments();
    masm_.Jump(visit.suspend.back);
  }
  if (masm_.IsUsed(visit.overflow.slow)) {
    masm_.BeginPhase("slow path: stack overflow");
    masm_.Bind(visit.overflow.slow);
    SaveArguments();
    CallRuntime(LayoutField::kStackOverflow);
    jni_.ExceptionPoll(visit.uncaught);
    RestoreArguments();
    masm_.Jump(visit.overflow.back);
  }
  masm_.BeginPhase("slow path: exception");
  masm_.Bind(visit.uncaught);
  if (context_.Has(LayoutField::kUncaught)) CallRuntime(LayoutField::kUncaught);
  masm_.Bind(visit.no_result);
  ZeroResult();
  masm_.Jump(visit.unlink);
}

void UpcallRecipe::SlowAttach() {
  masm_.BeginPhase("slow path: attach");
  masm_.Bind(attach_.slow);
  SaveArguments();
  masm_.Copy(RuntimeArgument(context_.abi, plan_.frame.size, 0), Location::In(context_.abi.method),
             word_);
  masm_.Call(CallbackField(Field::kAttach));
  masm_.RecordSafepoint(ResultState::kNone);
  const Register thread = context_.abi.c.core_results[0];
  const Label refused = masm_.NewLabel();
  masm_.JumpIfNull(thread, refused);
  if (const Location base = sides_.runtime.thread_base; base.kind == Location::Kind::kMemory) {
    masm_.Copy(Location::In(base.reg), Location::In(thread), word_);
  }
  RestoreArguments();
  masm_.Jump(attach_.back);

  masm_.BeginPhase("slow path: no thread");
  masm_.Bind(refused);
  ZeroResult();
  masm_.Jump(return_);
}

void UpcallRecipe::SlowTransitions() {
  if (!masm_.IsUsed(enter_.slow) || !masm_.IsUsed(leave_failed_)) return;
  masm_.BeginPhase("slow path: transition to runnable");
  masm_.Bind(enter_.slow);
  CallRuntimeToEnter();
  masm_.Jump(enter_.back);

  masm_.BeginPhase("slow path: transition to native");
  masm_.Bind(leave_failed_);
  CallRuntime(LayoutField::kNativeStart);
  masm_.Jump(return_);
}

// A fast native has called back, or the runtime itself.
void UpcallRecipe::AlreadyRunnable() {
  const Visit visit = NewVisit();
  masm_.BeginPhase("slow path: already runnable");
  masm_.Bind(runnable_);
  KeepArguments();
  jni_.SuspendCheck(visit.suspend.slow);
  EmitVisit(visit);
  masm_.Jump(return_);
  SlowVisit(visit);
}

void UpcallRecipe::CallRuntimeToEnter() {
  const Label flagged = masm_.NewLabel();
  const Label entered = masm_.NewLabel();
  SaveArguments();
  CallRuntime(LayoutField::kNativeEnd);
  masm_.JumpIfAnyBit(Location::In(context_.abi.c.core_results[0]), 4, ~0U, flagged);
  masm_.Jump(entered);
  masm_.Bind(flagged);
  CallRuntime(LayoutField::kSuspend);
  masm_.Bind(entered);
  RestoreArguments();
}

void UpcallRecipe::CallRuntime(LayoutField function) {
  const Location argument = RuntimeArgument(context_.abi, plan_.frame.size, 0);
  Keep({});
  jni_.CopyThread(argument);
  Keep(RegistersOf(masm_.target(), argument, word_));
  masm_.Call(Reach(jni_, function));
  Keep({});
  masm_.RecordSafepoint(ResultState::kNone);
}

}  // namespace gangway
