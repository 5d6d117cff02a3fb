#include <gangway/generator.h>

#include "assemble.h"
#include "downcall/binder.h"
#include "downcall/stub_assembly.h"
#include "fragment/fragment_assembly.h"
#include "plan/call_layout.h"
#include "plan/stub_plan.h"
#include "profile/profile_check.h"
#include "text.h"

namespace gangway {
namespace {

const std::optional<Layout>& LayoutFor(const Profile& profile, Target target) {
  return PointerSize(target) == 8 ? profile.layout64 : profile.layout32;
}

Convention EntryConvention(const NativeAbi& abi, const RegisterConvention* registers) {
  if (!registers) return abi.c;
  return {.target = abi.c.target,
          .core_arguments = registers->core_arguments,
          .float_arguments = registers->float_arguments,
          .core_results = abi.c.core_results,
          .stack_slot_size = registers->stack_slot_size,
          .stack_offset = registers->stack_offset,
          .even_register_pairs = registers->even_register_pairs,
          .slot_for_each_argument = registers->slot_for_each_argument};
}

}  // namespace

StubContext::StubContext(Profile checked, Target for_target)
    : profile(std::move(checked)),
      abi(AbiOf(for_target)),
      layout(*LayoutFor(profile, for_target)),
      registers(profile.entry == Entry::kRegisters ? &profile.registers.at(for_target) : nullptr),
      entry(EntryConvention(abi, registers)),
      new_assembler(BackendFor(for_target)) {}

const StubContext& StubContext::Of(const Generator& generator) { return *generator.context_; }

Status StubContext::CheckErrnoFields(const Shape& shape) const {
  const ThreadLayout& thread = layout.thread;
  if (!shape.modifiers().captures_errno || (thread.errno_address && thread.saved_errno)) return {};
  return Error{"profile " + Quoted(profile.name) +
                   " cannot capture errno: give its thread `errno_address` and `saved_errno`",
               ErrorCode::kBadProfile};
}

Generator::Generator(std::shared_ptr<const StubContext> context) : context_(std::move(context)) {}

Result<Generator> Generator::Create(const Profile& profile, Target target) {
  const std::string target_name(Name(target));
  const std::string subject = "profile " + Quoted(profile.name);
  if (!BackendFor(target))
    return Error{"this build has no backend for " + target_name, ErrorCode::kUnsupported};
  if (const std::optional<ProfileFault> fault = FindFault(profile)) {
    return Error{subject + ": " + fault->key + ": " + fault->message, ErrorCode::kBadProfile};
  }
  if (!LayoutFor(profile, target)) {
    return Error{subject + " does not cover " + target_name + ": add a layout" +
                     std::to_string(PointerSize(target) * 8),
                 ErrorCode::kBadProfile};
  }
  if (profile.entry == Entry::kRegisters && !profile.registers.contains(target)) {
    return Error{subject + " does not cover " + target_name + ": add registers." + target_name +
                     ", or use the `c` entry",
                 ErrorCode::kBadProfile};
  }
  return Generator(std::make_shared<const StubContext>(profile, target));
}

const Profile& Generator::profile() const { return context_->profile; }
const Layout& Generator::layout() const { return context_->layout; }
Target Generator::target() const { return context_->target(); }

Result<CodeBlob> Generator::Stub(const Shape& shape) const {
  const BorrowedWorkbench bench = context_->BorrowWorkbench();
  const Result<const CodeBlob*> stub = AssembleStub(*context_, shape, Phases::kRecord, *bench);
  if (!stub) return stub.error();
  return **stub;
}

Result<CodeBlob> Generator::Binder(const Shape& shape) const {
  if (!layout().method.resolve) {
    return Error{"profile " + Quoted(profile().name) +
                     " cannot bind lazily: give its method a `resolve` field",
                 ErrorCode::kBadProfile};
  }
  const BorrowedWorkbench bench = context_->BorrowWorkbench();
  JniMacroAssembler* masm = bench->masm.get();
  EmitBinder(*masm, *context_, shape);
  if (masm->Finish() != MacroAssembler::Fault::kNone) return CannotEncode(target());
  return masm->Collect();
}

int32_t Generator::FragmentFrameSize(const Shape& shape) const {
  return gangway::FragmentFrameSize(*context_, shape);
}

Result<Fragment> Generator::Inline(const Shape& shape, const CallSite& site) const {
  if (const Status fields = context_->CheckErrnoFields(shape); !fields) return fields.error();
  return GenerateFragment(*context_, shape, site);
}

Result<std::string> Generator::DescribePlacement(const Shape& shape) const {
  return ToString(*context_, LayOutStub(*context_, shape));
}

}  // namespace gangway
