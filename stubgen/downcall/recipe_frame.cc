// The ways into a stub and out of it: the frame, and what the runtime is told of it.
#include "recipe.h"

namespace gangway {

// What comes before the frame, with the caller's registers and stack as they came. False if
// nothing.
bool Recipe::EmitEntry() {
  const RuntimeSide& caller = layout_.runtime;
  const int32_t bang = context_.layout.stack_bang;
  const bool polls = call_.is_critical() && context_.Has(LayoutField::kCriticalDetour);
  if (caller.bound_method != 0) {
    masm_.Copy(method_, Location::Constant(static_cast<int64_t>(caller.bound_method)), word_);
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
    masm_.SuspendCheck(critical_detour_);
  }
  masm_.BeginPhase("prologue");
  return true;
}

void Recipe::TakeDetour() {
  if (!masm_.IsUsed(critical_detour_)) return;
  masm_.BeginPhase("slow path: detour");
  masm_.Bind(critical_detour_);
  Keep(live_at_entry_);
  masm_.SetMethod(layout_.runtime.method);
  masm_.TailCall(Reach(masm_, LayoutField::kCriticalDetour));
}

// The frame is published before its roots are stored, because the stack pointer is then at the
// method slot. That is safe: nobody reads the roots of a runnable thread.
void Recipe::BuildFrame() {
  masm_.BeginPhase("prologue");
  const bool is_at_entry = !EmitEntry();
  masm_.BeginFunction(plan_.is_tail_call ? Linkage() : context_.linkage(), is_at_entry);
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
    masm_.SetMethodSlot(plan_.frame.method);
    masm_.PublishFrame();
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
  masm_.PublishFrame();
}

void Recipe::EnterSteps() {
  if (context_.layout.steps.enter.empty()) return;
  masm_.BeginPhase("enter steps");
  masm_.Stores(context_.layout.steps.enter);
}

// Without this, a runtime could not tell a live top frame from a dead one.
void Recipe::RetractFrame() {
  masm_.Bind(locals_popped_);
  masm_.BeginPhase("retract frame");
  ExitSteps();
  masm_.SetZero(std::nullopt);
}

void Recipe::ExitSteps() {
  masm_.Stores(context_.layout.steps.exit);
  masm_.RetractFrame();
}

void Recipe::RemoveFrame() {
  if (plan_.is_tail_call) return;
  masm_.BeginPhase("epilogue");
  ReturnBesideStoredResult();
  masm_.RestoreFloats(plan_.saved.floats, plan_.frame.floats);
  masm_.RemoveFrameAndReturn(layout_.runtime.popped_size);
}

// An unwinder that reads the code may not know an epilogue that ends in a jump. So that one goes
// last, where tables of its own can describe it and no other jump passes it.
void Recipe::LeaveByExceptionExit() {
  context_.abi.finds_epilogues_in_code ? masm_.Jump(last_exit_) : JumpToExceptionExit();
}

void Recipe::EmitLastExit() {
  if (!masm_.IsUsed(last_exit_)) return;
  masm_.BeginPhase("slow path: exception exit");
  masm_.Bind(last_exit_);
  Keep({});
  JumpToExceptionExit();
}

// No convention preserves the first result register, so that can carry the address.
void Recipe::JumpToExceptionExit() {
  const Register exit = context_.abi.c.core_results[0];
  ExitSteps();
  masm_.LoadField(exit, LayoutField::kExceptionExit, word_);
  Keep({exit});
  masm_.RestoreFloats(plan_.saved.floats, plan_.frame.floats);
  masm_.RemoveFrame();
  masm_.TailCall(Location::In(exit));
}

}  // namespace gangway
