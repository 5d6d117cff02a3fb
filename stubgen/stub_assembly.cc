#include "stub_assembly.h"

#include "downcall/recipe.h"
#include "profile/call_needs.h"
#include "upcall/upcall_recipe.h"

namespace gangway {
namespace {

using Fault = MacroAssembler::Fault;

// Runs the recipe again with longer branches until they all reach.
template <typename AnyRecipe, typename Plan>
Fault Assemble(JniMacroAssembler& masm, const StubContext& context, const Plan& plan) {
  masm.ForgetBranches();
  Fault fault{};
  do {
    masm.Restart(context.abi.entry_frame_size(), false);
    AnyRecipe(masm, context, plan).EmitStub();
    fault = masm.Finish();
  } while (fault == Fault::kBranchTooShort);
  return fault;
}

// Borrows one more register each time that the recipe runs out.
template <typename AnyRecipe, typename MakePlan>
Result<CodeBlob> AssembleBorrowing(JniMacroAssembler& masm, const StubContext& context,
                                   const CallLayout& layout, MakePlan make_plan) {
  for (int borrowed = 0; const auto plan = make_plan(context, layout, borrowed); ++borrowed) {
    const Fault fault = Assemble<AnyRecipe>(masm, context, *plan);
    if (fault == Fault::kCannotEncode) return context.CannotEncode();
    if (fault != Fault::kNone) continue;
    CodeBlob blob = masm.Collect();
    blob.frame = MapFrame(context, *plan);
    return blob;
  }
  return context.Lacks("leaves too few registers on " + std::string(Name(context.target())) +
                       ": pass fewer arguments in registers");
}

}  // namespace

Result<CodeBlob> AssembleStub(const StubContext& context, const Shape& call,
                              uint64_t bound_method) {
  if (const Status needs = CheckStubNeeds(context, call); !needs) return needs.error();
  CallLayout layout = LayOutStub(context, call);
  layout.runtime.bound_method = bound_method;
  const SpareAssembler::Loan masm = context.BorrowAssembler();
  if (call.is_upcall()) {
    return AssembleBorrowing<UpcallRecipe>(*masm, context, layout, PlanUpcall);
  }
  if (const std::optional<StubPlan> plan = PlanTailCall(context, layout)) {
    if (Assemble<Recipe>(*masm, context, *plan) == Fault::kNone) return masm->Collect();
  }
  return AssembleBorrowing<Recipe>(*masm, context, layout, PlanStub);
}

}  // namespace gangway
