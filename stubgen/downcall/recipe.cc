#include "recipe.h"

namespace gangway {
namespace {

void EmitTail(MacroAssembler& masm, Head& head, Tail tail) {
  tail.EmitFastPath();
  tail.RemoveFrame();
  masm.BeginSlowPaths();
  head.TakeDetour();
  EmitSlowPaths(head, tail);
  tail.EmitLastExit();
}

}  // namespace

CodeBlob* EmitStub(Workbench& bench, const StubContext& context, const CallFrame& frame,
                   const CallSides& sides) {
  MacroAssembler& masm = *bench.masm;
  Head head(bench, context, frame, sides);
  head.BuildFrame();
  head.EmitCall();
  if (frame.is_tail_call) {
    masm.BeginSlowPaths();
    head.TakeDetour();
    return masm.Finish() ? &masm.Collect() : nullptr;
  }
  const bool shares_tail = head.stands_alone() && !masm.records_phases();
  if (const CodeBlob* known = shares_tail ? bench.tails.Find(frame) : nullptr) {
    if (!masm.Finish()) return nullptr;
    CodeBlob& stub = masm.SoFar();
    TailMemo::Join(stub, *known);
    return &stub;
  }
  const TailMemo::HeadSize head_size = TailMemo::SizeOf(masm.SoFar());
  EmitTail(masm, head, Tail(bench, context, frame, head.abandon()));
  if (!masm.Finish()) return nullptr;
  CodeBlob& stub = masm.Collect();
  if (shares_tail) bench.tails.Add(frame, stub, head_size);
  return &stub;
}

}  // namespace gangway
