// What each part of a downcall is written with: the assemblers, the frame, and what they all do.
#pragma once

#include "generic/generic_frame.h"
#include "jni/jni_macro_assembler.h"
#include "workbench.h"

namespace gangway {

class FrameAssembler {
 public:
  FrameAssembler(Workbench& bench, const StubContext& context, const CallFrame& frame)
      : masm_(*bench.masm),
        moves_(bench.moves),
        context_(context),
        frame_(frame),
        slots_(frame.slots),
        word_(context.abi.word()),
        jni_(masm_, context, frame.thread_base, frame.slots.method) {
    if (frame.generic) jni_.SetCaller(frame.generic->caller);
  }

  // Everything usable but these registers is scratch from here on.
  void Keep(RegisterSet live) {
    if (masm_.zero()) live.Add(*masm_.zero());
    masm_.SetScratch(frame_.saved.usable - live);
  }
  RegisterSet Registers(const Value& value) const { return RegistersOf(masm_.target(), value); }
  RegisterSet Registers(Location word) const { return RegistersOf(masm_.target(), word, word_); }

 protected:
  using Reach = JniMacroAssembler::Reach;

  // A generic stub skips this code for a call that has the flag.
  void Unless(generic::Flag lack, auto emit) {
    frame_.generic ? frame_.generic->Unless(masm_, lack, emit) : emit();
  }

  // The first argument is the thread, unless it is given. The others are in place already.
  void CallRuntime(LayoutField function, ResultState result, Location first_argument = {});
  FloatSlots SavedFloats() const {
    return {frame_.saved.floats, slots_.floats, context_.abi.saved_float_size};
  }
  Location RuntimeArgument(int index) const;

  // A method's object is its receiver, or the class of a static one.
  void LoadObject(Register to);
  void PassObjectHandle(Location to);

  MacroAssembler& masm_;
  std::vector<Move>& moves_;
  const StubContext& context_;
  const CallFrame& frame_;
  const FrameSlots& slots_;
  const int word_;
  JniMacroAssembler jni_;
};

}  // namespace gangway
