// These are assembled, since a compiled function would have to look up where the words are.
#include "poll_functions.h"

#include <stdexcept>

#include "loop_builder.h"

namespace gangway::bench {
namespace {

void ChangeState(MacroAssembler& masm, Location state, const Layout& layout, Transition transition,
                 bool to_native) {
  const uint32_t from = to_native ? layout.runnable_state : layout.native_state;
  const uint32_t to = to_native ? layout.native_state : layout.runnable_state;
  if (transition == Transition::kCas) {
    const Label next = masm.NewLabel();
    masm.CompareAndSwap(state, Location::Constant(from), Location::Constant(to),
                        to_native ? Ordering::kRelease : Ordering::kFull, next);
    masm.Bind(next);
  } else if (to_native) {
    masm.StoreRelease(state, to);
  } else if (transition == Transition::kFence) {
    masm.StoreFenced(state, to);
  } else {
    masm.StoreConstant(state, to, 4);
  }
}

// Flags that have a word of their own are all down, and need no mask.
void ReturnFlags(MacroAssembler& masm, Location flags, uint32_t mask, bool shares_word) {
  const Location result = Location::In(masm.abi().c.core_results[0]);
  masm.SetScratch(masm.scratch() - RegisterSet{result.reg});
  masm.Copy(result, flags, 4);
  if (!shares_word) return;
  const Label raised = masm.NewLabel();
  masm.JumpIfAnyBit(result, 4, mask, raised);
  masm.Copy(result, Location::Constant(0), 4);
  masm.Bind(raised);
}

}  // namespace

Code PollFunction(LayoutField point, const Layout& layout, Transition transition, uintptr_t state,
                  uintptr_t flags) {
  using enum LayoutField;
  const NativeAbi& abi = AbiOf(kHostTarget);
  const std::unique_ptr<MacroAssembler> masm = HostBackend()(abi);
  const Register base = (abi.caller_saved.core() - RegisterSet{abi.c.core_results[0]}).first();
  auto reach = [&](uintptr_t address) {
    masm->Copy(Location::In(base), Location::Constant(static_cast<intptr_t>(address)), abi.word());
    return Location::At(base, 0);
  };
  masm->Restart(abi.entry_frame_size(), true);
  masm->BeginFunction({});
  masm->PushFrame(std::nullopt, {});
  masm->SetScratch(abi.caller_saved - abi.link_register() - RegisterSet{base});
  if (point == kNativeStart || point == kNativeEnd) {
    ChangeState(*masm, reach(state), layout, transition, point == kNativeStart);
  }
  if (point == kNativeEnd || point == kFastEnd) {
    ReturnFlags(*masm, reach(flags), layout.poll_mask, state == flags);
  }
  masm->RemoveFrameAndReturn();
  if (!masm->Finish()) throw std::runtime_error("cannot assemble " + Name(point));
  return InstallCode(masm->Collect().code);
}

}  // namespace gangway::bench
