// The one recipe for a native call, on every architecture, as a stub or inline.
#pragma once

#include "jni_macro_assembler.h"
#include "plan/stub_plan.h"
#include "values/blocks.h"

namespace gangway {

class Recipe {
 public:
  // A fragment's ways out, and its way to a native that is known.
  struct Exits {
    std::optional<Label> exception;
    std::optional<Label> direct_call;
  };

  Recipe(JniMacroAssembler& masm, const StubContext& context, const StubPlan& plan,
         Exits exits = {});

  void EmitStub();

  // A fragment is these two, with whatever its maker adds around them.
  void EmitCall();
  void EmitSlowPaths();

  // Moves a result that is ready for the caller from where a C function returns it.
  void ReturnCResult();
  // Everything usable but these registers is scratch from here on.
  void Keep(RegisterSet live) {
    if (masm_.zero()) live.Add(*masm_.zero());
    masm_.SetScratch(plan_.saved.usable - live);
  }
  RegisterSet Registers(const Value& value) const { return RegistersOf(masm_.target(), value); }
  RegisterSet CallerRegisters() const;

 private:
  using Reach = JniMacroAssembler::Reach;

  // recipe.cc: the fast path, in order.
  void EmitCriticalCall();
  void EmitHead();
  void EmitTail();
  void PushLocalFrame();
  void ClassBarrier();
  void EntryHook();
  void Lock();
  void HoldNative();
  void EnterNative();
  void PrepareVariadicCall();
  void CallNative();
  void CaptureErrno();
  void NormalizeResult();
  void HoldZero();
  void LeaveNative();
  void SuspendCheck();
  void Unlock();
  void ExceptionPoll();
  void DecodeResult();
  void ReturnResult();
  void PopLocalFrame();

  // recipe_frame.cc
  bool EmitEntry();
  void BuildFrame();
  void PublishInlineFrame();
  void EnterSteps();
  void RetractFrame();
  void ExitSteps();
  void RemoveFrame();
  void LeaveByExceptionExit();
  void EmitLastExit();
  void JumpToExceptionExit();
  void TakeDetour();

  // recipe_object.cc
  Location ObjectRoot() const;
  void StoreClassRoot();
  void PassObject(Location to);
  void PassObjectHandle(Location to);
  void LoadObject(Register to);

  // recipe_arguments.cc
  void FindMethodAndArray();
  bool StoresMethodWithArguments() const;
  void PassArguments();
  void KeepResultAddress();
  void CopyBlocks(BlockMover& blocks);
  void FreeRegistersForLoop();
  void PassContext();
  void AddParameterMoves();
  void PushParameters();
  void CreateStackHandles();
  void CreateRegisterHandles();
  void AddContextMoves(Location method, Location thread);
  RegisterSet CallRegisters() const;
  void CompleteContext(Location thread);
  void SaveArguments();
  void RestoreArguments();
  void ListArgumentSaves();
  const Value& SourceOf(size_t parameter) const {
    return (freed_sources_.empty() ? layout_.runtime.arguments
                                   : freed_sources_)[size_t{call_.has_receiver()} + parameter];
  }
  template <typename Visit>
  void ForEachReference(Visit visit) const;

  // recipe_results.cc
  Location StableResultAddress() const;
  Location ResultBytes() const;
  int32_t ResultSize() const { return static_cast<int32_t>(call_.result().SizeOn(masm_.target())); }
  Scalar ResultScalar(bool decoded) const;
  bool StoresResultLast() const;
  Value CallersResult() const;
  Value ResultIn(Location slot, bool decoded) const;
  Value NativeResult(bool decoded) const;
  ResultState RawResultState() const;
  void ParkResult();
  void UnparkResult();
  void ConvertResult(bool from_slot);
  void StoreResult();
  void ConvertScalar(const Value& from);
  void ConvertBlock(bool from_slot);
  void KeepNativeResult();
  void ReturnBesideStoredResult();
  void ZeroResultSlot();
  void ReturnZero();
  void CallDecodeHandle();

  // recipe_slow_paths.cc
  void Rejoin(Label after_native);
  void SlowReturn();
  void FinishSlowReturn();
  void DecodeIntoSlot();
  void DeliverException();
  void SlowDecode();
  void SlowUnlock();
  void SlowLeaveNative();
  void SlowCallBefore(Label from, Label back, std::string_view phase, LayoutField function);
  void CallBefore(LayoutField function);
  void CallUnlock();
  void CallRuntime(LayoutField function, ResultState result, Location first_argument = {});
  Location RuntimeArgument(int index) const;

  // Where a slow path starts, and where it rejoins the fast path.
  struct Detour {
    Label slow;
    Label back;
  };
  Detour NewDetour() { return {masm_.NewLabel(), masm_.NewLabel()}; }

  JniMacroAssembler& masm_;
  const StubContext& context_;
  const StubPlan& plan_;
  const CallLayout& layout_;
  const Shape& call_;
  const Exits exits_;
  const int word_;
  const RegisterSet native_registers_;  // Those that carry the parameters.
  const Location result_address_;       // The caller's, in a place that lasts.

  // Until the arguments have moved.
  RegisterSet argument_registers_;  // The caller's, with the receiver's.
  Location method_;
  std::vector<Value> freed_sources_;  // The arguments, if some have left their registers.

  RegisterSet live_at_entry_;  // With those that the frame is yet to save.
  std::vector<Move> moves_;

  const Label critical_detour_ = masm_.NewLabel();
  const Label last_exit_ = masm_.NewLabel();
  const Detour barrier_ = NewDetour();
  const Detour hook_ = NewDetour();
  const Detour lock_ = NewDetour();
  const Detour enter_ = NewDetour();
  const Detour unlock_ = NewDetour();
  const Detour decode_ = NewDetour();
  const Detour suspend_ = NewDetour();
  const Label leave_failed_ = masm_.NewLabel();
  const Label abandon_ = masm_.NewLabel();       // An exception, and no result or monitor.
  const Label throw_ = masm_.NewLabel();         // An exception, with the native's result.
  const Label deliver_ = masm_.NewLabel();       // An exception, with nothing left to undo.
  const Label result_ready_ = masm_.NewLabel();  // The result is where the caller wants it.
  const Label locals_popped_ = masm_.NewLabel();
};

}  // namespace gangway
