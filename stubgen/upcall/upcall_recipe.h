// The one recipe for a call from C into the runtime, on every architecture. A generic stub
// overrides the parts that move values.
#pragma once

#include "jni/jni_macro_assembler.h"
#include "upcall_plan.h"

namespace gangway {

class UpcallRecipe {
 public:
  UpcallRecipe(MacroAssembler& masm, const StubContext& context, const UpcallPlan& plan);

  virtual ~UpcallRecipe() = default;

  void EmitStub();

 protected:
  using Reach = JniMacroAssembler::Reach;

  // Where a slow path starts, and where it rejoins the fast path.
  struct SlowPath {
    Label slow;
    Label back;
  };

  // The part that runs while the thread is runnable. A stub has it twice, once for each state that
  // the thread can come in, so that neither has to remember which it was.
  struct Visit {
    SlowPath suspend;
    SlowPath overflow;
    Label uncaught;
    Label no_result;
    Label unlink;
  };

  // upcall_recipe.cc: the phases, in order, and then the slow paths.
  virtual void BuildFrame();
  void CheckAlignment();
  void FindThread();
  void JumpIfRunnable(Label runnable);
  void BecomeRunnable();
  void EmitVisit(const Visit& visit);
  void LinkFrame();
  void UnlinkFrame();
  void BecomeNative();
  virtual void Return();

  void CallAgain();
  void SlowAttach();
  void SlowTransitions();
  void AlreadyRunnable();
  void SlowVisit(const Visit& visit);
  void CallRuntimeToEnter();
  void CallRuntime(LayoutField function);

  // upcall_values.cc
  virtual void CallHandler();
  RegisterSet HandlersRegisters() const;
  Location AddContextMoves();
  void ParkResult();
  void LoadResult();
  virtual void ZeroResult();
  Value HandlersResult() const;
  void ListArgumentSaves();
  void SaveArguments();
  void RestoreArguments();
  void Keep(RegisterSet live) { masm_.SetScratch(plan_.saved.usable - live); }
  void KeepArguments();
  void KeepResult();

  SlowPath NewSlowPath() { return {masm_.NewLabel(), masm_.NewLabel()}; }
  Visit NewVisit() {
    return {NewSlowPath(), NewSlowPath(), masm_.NewLabel(), masm_.NewLabel(), masm_.NewLabel()};
  }
  // By its position in gangway_callback.
  enum class Field : uint8_t { kStub, kHandler, kData, kAttach, kThreadOffset };
  Location CallbackField(Field field) const {
    return Location::At(context_.abi.method, static_cast<int>(field) * word_);
  }

  MacroAssembler& masm_;
  const StubContext& context_;
  const UpcallPlan& plan_;
  const CallSides& sides_;
  const int word_;
  JniMacroAssembler jni_;
  std::vector<Move> moves_;

  const SlowPath attach_ = NewSlowPath();
  const SlowPath enter_ = NewSlowPath();
  const Label leave_failed_ = masm_.NewLabel();
  const Label misaligned_ = masm_.NewLabel();
  const Label runnable_ = masm_.NewLabel();
  const Label return_ = masm_.NewLabel();
  const Visit from_native_ = NewVisit();
};

}  // namespace gangway
