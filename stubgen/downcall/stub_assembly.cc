#include "stub_assembly.h"

#include "assemble.h"
#include "recipe.h"
#include "text.h"

namespace gangway {
namespace {

using Fault = MacroAssembler::Fault;

Fault AssembleWhole(JniMacroAssembler& masm, const StubContext& context, const StubPlan& plan) {
  return AssembleUntilBranchesFit(masm, [&] {
    masm.Restart(context.abi.entry_frame_size(), false);
    Recipe(masm, context, plan).EmitStub();
  });
}

Fault AssembleHead(JniMacroAssembler& masm, const StubContext& context, const StubPlan& plan,
                   Phases phases) {
  return AssembleUntilBranchesFit(masm, [&] {
    masm.Restart(context.abi.entry_frame_size(), false);
    if (phases == Phases::kOptional) masm.OmitPhases();
    Recipe(masm, context, plan).EmitStubHead();
  });
}

}  // namespace

Result<const CodeBlob*> AssembleStub(const StubContext& context, const Shape& shape, Phases phases,
                                     Workbench& bench) {
  if (const Status fields = context.CheckErrnoFields(shape); !fields) return fields.error();
  const CallLayout layout = LayOutStub(context, shape);
  JniMacroAssembler& masm = *bench.masm;

  if (const std::optional<StubPlan> plan = PlanTailCall(context, layout)) {
    if (AssembleWhole(masm, context, *plan) == Fault::kNone) return &masm.Collect();
  }
  for (int borrowed = 0; const auto plan = PlanStub(context, layout, borrowed); ++borrowed) {
    const CodeBlob* tail = bench.tails.Find(*plan);
    const Fault fault =
        tail ? AssembleHead(masm, context, *plan, phases) : AssembleWhole(masm, context, *plan);
    if (fault == Fault::kCannotEncode) return CannotEncode(context.target());
    if (fault != Fault::kNone) continue;
    CodeBlob& blob = masm.Collect();
    tail ? AppendTail(*tail, phases, blob) : bench.tails.Remember(*plan, blob);
    blob.frame = MapFrame(context, *plan);
    return &blob;
  }
  return Error{"profile " + Quoted(context.profile.name) + " leaves too few registers on " +
                   std::string(Name(context.target())) + ": pass fewer arguments in registers",
               ErrorCode::kBadProfile};
}

}  // namespace gangway
