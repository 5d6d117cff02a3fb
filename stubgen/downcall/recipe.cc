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

std::optional<CodeBlob> EmitStub(Workbench& bench, const StubContext& context,
                                 const CallFrame& frame, const CallSides& sides) {
  MacroAssembler& masm = *bench.masm;
  Head head(bench, context, frame, sides);
  head.BuildFrame();
  head.EmitCall();
  if (frame.is_tail_call) {
    masm.BeginSlowPaths();
    head.TakeDetour();
    return masm.Finish() ? std::optional(masm.Collect()) : std::nullopt;
  }
  const bool shares_tail = head.stands_alone() && !masm.records_phases();
  if (const CodeBlob* known = shares_tail ? bench.tails.Find(frame) : nullptr) {
    return masm.Finish() ? std::optional(TailMemo::Join(masm.SoFar(), *known)) : std::nullopt;
  }
  const TailMemo::HeadSize head_size = TailMemo::SizeOf(masm.SoFar());
  EmitTail(masm, head, Tail(bench, context, frame, head.abandon()));
  if (!masm.Finish()) return std::nullopt;
  const CodeBlob& stub = masm.Collect();
  if (shares_tail) bench.tails.Add(frame, stub, head_size);
  return stub;
}

}  // namespace gangway
