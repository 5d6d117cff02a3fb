// Takes a call through its sides, its frame and its recipe to a stub.
#include <gangway/generator.h>

#include "downcall/recipe.h"
#include "profile/call_needs.h"
#include "upcall/upcall_recipe.h"

namespace gangway {
namespace {

using Fault = MacroAssembler::Fault;

struct StubOptions {
  const Bound* bound = nullptr;
  bool records_phases = false;
};

// A branch starts short, and the stub is assembled again if one does not reach.
template <typename Emit>
CodeBlob* Assemble(MacroAssembler& masm, Emit emit) {
  masm.ForgetBranches();
  while (true) {
    masm.Restart(masm.abi().entry_frame_size(), false);
    CodeBlob* blob = emit();
    if (masm.fault() != Fault::kBranchTooShort) return blob;
  }
}

// A recipe that runs out of scratch registers starts again with one more saved. So x86 and Thumb-2
// need no special cases, and common stubs save nothing extra.
template <typename MakePlan, typename Emit>
Result<CodeBlob*> AssembleBorrowing(MacroAssembler& masm, const StubContext& context,
                                    const CallSides& sides, MakePlan make_plan, Emit emit) {
  for (int borrowed = 0; const auto plan = make_plan(context, sides, borrowed); ++borrowed) {
    CodeBlob* blob = Assemble(masm, [&] { return emit(*plan); });
    if (masm.fault() == Fault::kCannotEncode) return context.CannotEncode();
    if (!blob) continue;
    blob->frame = MapFrame(context, *plan);
    return blob;
  }
  return context.Lacks("leaves too few registers on " + std::string(Name(context.target())) +
                       ": pass fewer arguments in registers");
}

Result<CodeBlob*> AssembleUpcall(MacroAssembler& masm, const StubContext& context,
                                 const CallSides& sides) {
  return AssembleBorrowing(masm, context, sides, PlanUpcall, [&](const UpcallPlan& plan) {
    UpcallRecipe(masm, context, plan).EmitStub();
    return masm.Finish() ? &masm.Collect() : nullptr;
  });
}

Result<CodeBlob*> AssembleDowncall(Workbench& bench, const StubContext& context,
                                   const CallSides& sides) {
  auto emit = [&](const CallFrame& frame) { return EmitStub(bench, context, frame, sides); };
  if (const std::optional<CallFrame> frame = PlanTailCall(context, sides)) {
    if (CodeBlob* blob = Assemble(*bench.masm, [&] { return emit(*frame); })) return blob;
  }
  return AssembleBorrowing(*bench.masm, context, sides, PlanStub, emit);
}

Status AssembleStub(const StubContext& context, const Shape& shape, StubOptions options,
                    const Generator::BlobUser& use) {
  const Shape call = context.Describe(shape);
  if (Status needs = CheckStubNeeds(context, call); !needs) return needs;
  const CallSides sides = LayOutStub(context, call, options.bound);
  const SpareWorkbenches::Loan bench = context.BorrowWorkbench();
  bench->masm->RecordPhases(options.records_phases);
  const Result<CodeBlob*> blob = call.is_upcall() ? AssembleUpcall(*bench->masm, context, sides)
                                                  : AssembleDowncall(*bench, context, sides);
  if (!blob) return blob.error();
  use(**blob);
  return {};
}

Result<CodeBlob> CopyOfStub(const StubContext& context, const Shape& shape,
                            StubOptions options = {}) {
  CodeBlob copy;
  const Status made =
      AssembleStub(context, shape, options, [&](const CodeBlob& blob) { copy = blob; });
  if (!made) return made.error();
  return copy;
}

}  // namespace

Result<CodeBlob> Generator::Stub(const Shape& shape) const { return CopyOfStub(*context_, shape); }

Status Generator::LendStub(const Shape& shape, const BlobUser& use) const {
  return AssembleStub(*context_, shape, {}, use);
}

Result<CodeBlob> Generator::StubWithPhases(const Shape& shape) const {
  return CopyOfStub(*context_, shape, {.records_phases = true});
}

Result<CodeBlob> Generator::BoundStub(const Shape& shape, uint64_t method, uint64_t native) const {
  const StubContext& context = *context_;
  if (shape.is_upcall()) return Error{"an upcall has no method to bind: its callback has data"};
  if (native != 0 && shape.is_method()) return Error{"only a C function's native can be bound"};
  if (PointerSize(target()) == 4 && (method | native) >> 32 != 0) {
    return Error{"a bound stub's method and native must be addresses on the target"};
  }
  const bool uses_method = native == 0 || !context.Describe(shape).is_critical() ||
                           context.Has(LayoutField::kCriticalDetour);
  if (method == 0 && uses_method) return Error{"this stub needs a method that is not null"};
  const Bound bound = {uses_method ? method : 0, native};
  return CopyOfStub(context, shape, {.bound = &bound});
}

}  // namespace gangway
