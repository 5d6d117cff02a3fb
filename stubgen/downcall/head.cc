#include "head.h"

namespace gangway {

Head::Head(Workbench& bench, const StubContext& context, const CallFrame& frame,
           const CallSides& sides)
    : Approach(bench, context, frame), sides_(sides), arguments_(bench, context, frame, sides) {}

// The frame is published before its roots are stored, because the stack pointer is then at the
// method slot. That is safe: nobody reads the roots of a runnable thread.
void Head::BuildFrame() {
  masm_.BeginPhase("prologue");
  const bool is_at_entry = !EmitEntry();
  masm_.BeginFunction(frame_.is_tail_call ? Linkage() : context_.linkage(), is_at_entry);
  arguments_.FindMethodAndArray();
  if (frame_.is_tail_call) return;
  const bool publishes = !frame_.is_critical();
  masm_.PushFrame(publishes ? std::optional(arguments_.method().reg) : std::nullopt,
                  frame_.saved.core);
  Keep(CallerRegisters());
  const RuntimeSide& caller = sides_.runtime;
  if (!caller.thread.is_none() && frame_.saved.core.Contains(caller.thread_base.reg)) {
    masm_.Copy(Location::In(caller.thread_base.reg), caller.thread, word_);
  }
  if (publishes) {
    masm_.BeginPhase("publish frame");
    jni_.PublishFrame();
  }
  masm_.BeginPhase("reserve frame");
  masm_.GrowFrameTo(frame_.size - (frame_.pushes_parameters ? sides_.native.stack.size : 0));
  masm_.SaveFloats(SavedFloats());
  if (!slots_.result.is_indirect()) return;
  masm_.AlignBlock(slots_.result,
                   static_cast<int32_t>(sides_.call.result().AlignmentOn(masm_.target())));
}

void Head::EmitCall(std::optional<Label> direct_call) {
  arguments_.PassArguments();
  if (!frame_.calls_before) jni_.SetMethod(Location::In(sides_.native.method));
  if (!frame_.is_critical()) {
    PublishInlineFrame();
    Enter(context_.GuardsClass(sides_.call));
    arguments_.PassContext();
  } else {
    arguments_.OpenArrays();
  }
  if (sides_.call.signature().fixed_count) arguments_.PrepareVariadicCall();
  CallNative(direct_call);
}

// What comes before the frame, with the caller's registers and stack as they came. False if
// nothing.
bool Head::EmitEntry() {
  const RuntimeSide& caller = sides_.runtime;
  const int32_t bang = context_.layout.stack_bang;
  const bool polls = frame_.is_critical() && context_.Has(LayoutField::kCriticalDetour);
  if (caller.loaded_method != 0) {
    masm_.Copy(caller.method, Location::Constant(static_cast<int64_t>(caller.loaded_method)),
               word_);
  } else if (bang != 0 || polls) {
    masm_.LandingPad();
  } else {
    return false;
  }
  live_at_entry_ = CallerRegisters() | caller.preserved | context_.abi.link_register();
  Keep(live_at_entry_);
  if (bang != 0) {
    masm_.BeginPhase("stack bang");
    masm_.Copy(Location::Stack(-context_.abi.entry_frame_size() - bang),
               Location::In(context_.abi.c.core_results[0]), word_);
  }
  if (polls) {
    masm_.BeginPhase("suspend check");
    jni_.SuspendCheck(detour_.emplace(masm_.NewLabel()));
  }
  masm_.BeginPhase("prologue");
  return true;
}

void Head::PublishInlineFrame() {
  if (!frame_.is_inline) return;
  masm_.BeginPhase("publish frame");
  if (!arguments_.StoresMethodWithArguments()) {
    masm_.Copy(slots_.method, Location::In(sides_.native.method), word_);
  }
  jni_.PublishFrame();
}

void Head::CallNative(std::optional<Label> direct_call) {
  jni_.SetMethod(Location::In(sides_.native.method));
  masm_.BeginPhase(frame_.is_tail_call ? "tail call" : "native call");
  const StackArguments& stack = sides_.native.stack;
  if (const uint64_t address = sides_.native.address) {
    const Location native = Location::In(context_.abi.method);
    masm_.Copy(native, Location::Constant(static_cast<int64_t>(address)), word_);
    frame_.is_tail_call ? masm_.TailCall(native) : masm_.CallWithArguments(native, stack);
  } else if (frame_.is_tail_call) {
    masm_.TailCall(Reach(jni_, LayoutField::kNative));
  } else if (direct_call) {
    masm_.Call(*direct_call);
    masm_.RecordSafepoint(ResultState::kNone);
    masm_.RegainPopped(stack.popped);
  } else if (!slots_.native.is_none()) {
    masm_.CallWithArguments(slots_.native, stack);
  } else {
    masm_.CallWithArguments(Reach(jni_, LayoutField::kNative), stack);
  }
}

void Head::TakeDetour() {
  if (!detour_) return;
  masm_.BeginPhase("slow path: detour");
  masm_.Bind(*detour_);
  Keep(live_at_entry_);
  jni_.SetMethod(sides_.runtime.method);
  masm_.TailCall(Reach(jni_, LayoutField::kCriticalDetour));
}

}  // namespace gangway
