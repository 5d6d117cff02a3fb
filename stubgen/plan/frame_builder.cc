#include "frame_builder.h"

namespace gangway {
namespace {

RegisterSet WholeFloats(const InstructionSet& isa, RegisterSet floats) {
  if (!isa.has_paired_floats) return floats;
  RegisterSet even;
  for (const Register reg : floats) even.Add(Register::Float(reg.number() & ~1));
  return even;
}

}  // namespace

std::optional<RegisterSet> Borrow(const StubContext& context, RegisterSet choices, int count) {
  if (count == 0) return RegisterSet();
  if (context.has_frame_records() || count < choices.size()) {
    choices.Remove(context.abi.frame_pointer);
  }
  if (count > choices.size()) return std::nullopt;
  RegisterSet borrowed;
  for (const Register reg : choices) {
    if (borrowed.size() < count) borrowed.Add(reg);
  }
  return borrowed;
}

std::optional<SavedRegisters> SavedRegisters::Choose(const StubContext& context,
                                                     RegisterSet callers, RegisterSet changed,
                                                     RegisterSet thread, int borrowed) {
  const NativeAbi& abi = context.abi;
  RegisterSet saved = (callers & changed) | abi.link_register();
  const std::optional<RegisterSet> extra =
      Borrow(context, callers.core() - saved - thread, borrowed);
  if (!extra) return std::nullopt;
  saved = saved | *extra;
  RegisterSet usable = (((abi.caller_saved | abi.callee_saved) - callers) | saved) - thread;
  if (context.has_frame_records()) usable.Remove(abi.frame_pointer);
  return SavedRegisters{saved.core() - context.linkage().RecordRegisters(abi),
                        WholeFloats(abi.isa(), saved.floats()), usable};
}

}  // namespace gangway
