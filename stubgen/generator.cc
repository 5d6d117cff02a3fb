// The public facade. Each function lowers its shape to a call description, and passes that on.
#include <gangway/generator.h>

#include <atomic>

#include "downcall/binder.h"
#include "fragment/fragment_assembly.h"
#include "plan/call_layout.h"
#include "plan/placement_table.h"
#include "plan/stub_plan.h"
#include "stub_assembly.h"

namespace gangway {

Generator::Generator(std::shared_ptr<const StubContext> context) : context_(std::move(context)) {
  // A process may have several copies of this library, so each counts from a place of its own.
  static constinit std::atomic<uint64_t> count = 0;
  id_ = reinterpret_cast<uintptr_t>(&count) * uint64_t{0x9e3779b97f4a7c15} + count++;
}

Result<Generator> Generator::Create(const Profile& profile, Target target) {
  auto context = StubContext::Create(profile, target);
  if (!context) return context.error();
  return Generator(*std::move(context));
}

const Profile& Generator::profile() const { return context_->profile; }
const Layout& Generator::layout() const { return context_->layout; }
Target Generator::target() const { return context_->target(); }

Result<CodeBlob> Generator::Stub(const Shape& shape) const {
  return AssembleStub(*context_, CallDescription::Of(shape));
}
Result<CodeBlob> Generator::CStub(const CShape& shape) const {
  return AssembleStub(*context_, context_->Describe(shape));
}

Result<CodeBlob> Generator::BoundStub(const Shape& shape, uint64_t method) const {
  if (!context_->registers) {
    return context_->Lacks("passes each stub its method: use the `registers` entry to bind one");
  }
  if (method == 0 || (PointerSize(target()) == 4 && method >> 32 != 0)) {
    return Error{"a bound stub's method must be an address on the target, and not null"};
  }
  return AssembleStub(*context_, CallDescription::Of(shape), method);
}

Result<CodeBlob> Generator::Binder(const Shape& shape) const {
  return AssembleBinder(*context_, CallDescription::Of(shape));
}
Result<CodeBlob> Generator::CBinder(const CShape& shape) const {
  return AssembleBinder(*context_, context_->Describe(shape));
}

int32_t Generator::FragmentFrameSize(const Shape& shape) const {
  return gangway::FragmentFrameSize(*context_, CallDescription::Of(shape));
}
int32_t Generator::CFragmentFrameSize(const CShape& shape) const {
  return gangway::FragmentFrameSize(*context_, context_->Describe(shape));
}

Result<Fragment> Generator::Inline(const Shape& shape, const CallSite& site) const {
  return AssembleFragment(*context_, CallDescription::Of(shape), site);
}
Result<Fragment> Generator::InlineC(const CShape& shape, const CallSite& site) const {
  return AssembleFragment(*context_, context_->Describe(shape), site);
}

Result<std::string> Generator::DescribePlacement(const Shape& shape) const {
  return PlacementTable(*context_, CallDescription::Of(shape));
}
Result<std::string> Generator::DescribeCPlacement(const CShape& shape) const {
  return PlacementTable(*context_, context_->Describe(shape));
}

}  // namespace gangway
