// Takes a downcall's arguments from where its caller has them to where the native wants them.
#pragma once

#include "frame_assembler.h"
#include "plan/call_sides.h"
#include "values/blocks.h"

namespace gangway {

class ArgumentMover : public FrameAssembler {
 public:
  ArgumentMover(Workbench& bench, const StubContext& context, const CallFrame& frame,
                const CallSides& sides);

  // Until the arguments have moved: the registers that the caller's values are in, and the method.
  RegisterSet CallerRegisters() const;
  Location method() const { return method_; }
  void FindMethodAndArray();

  void PassArguments();
  void OpenArrays();  // Of a critical call, once its arguments have moved.
  bool StoresMethodWithArguments() const;
  // Around a call to the runtime that comes before the native.
  void SaveArguments();
  void RestoreArguments();
  // After the last such call.
  void PassContext();
  void PrepareVariadicCall();

 private:
  Move ReceiverMove() const;
  void KeepResultAddress();
  void CopyBlocks(BlockMover& blocks);
  void FreeRegistersForLoop();
  RegisterSet AddParameterMoves();
  void PushParameters();
  void CreateStackHandles();
  void CreateRegisterHandles();
  void OpenArray(const Value& length, Location elements);
  void AddContextMoves(Location method, Location thread);
  void CompleteContext(Location thread);
  void StoreClassRoot();
  void PassObject(Location to);
  void ListArgumentSaves();
  RegisterSet CallRegisters() const;
  const Value& SourceOf(size_t parameter) const { return sources_[parameter]; }
  template <typename Visit>
  void ForEachReference(Visit visit) const;

  const Shape& call_;
  const RuntimeSide& caller_;
  const NativeSide& native_;
  const RegisterSet native_registers_;  // Those that carry the parameters.
  RegisterSet argument_registers_;      // The caller's, with the receiver's.
  Location method_;
  std::span<const Value> sources_;    // Of the parameters.
  std::vector<Value> freed_sources_;  // The same, if some have left their registers.
};

}  // namespace gangway
