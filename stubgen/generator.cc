// The public facade. Generator::Create is in any_target.cc.
#include <gangway/generator.h>
#include <gangway/host_target.h>

#include <atomic>

#include "downcall/binder.h"
#include "fragment/fragment_assembly.h"
#include "plan/call_frame.h"
#include "plan/call_sides.h"
#include "plan/placement_table.h"
#include "stub_assembly.h"

namespace gangway {
namespace {

Result<CodeBlob> CopyOfStub(const StubContext& context, const Shape& shape,
                            StubOptions options = {}) {
  CodeBlob copy;
  const Status made = AssembleStub(context, context.Describe(shape), options,
                                   [&](const CodeBlob& blob) { copy = blob; });
  if (!made) return made.error();
  return copy;
}

}  // namespace

Result<Generator> Generator::Of(Result<std::shared_ptr<const StubContext>> context) {
  if (!context) return context.error();
  // A process may have several copies of this library, so each counts from a place of its own.
  static constinit std::atomic<uint64_t> count = 0;
  Generator generator;
  generator.id_ = reinterpret_cast<uintptr_t>(&count) * uint64_t{0x9e3779b97f4a7c15} + count++;
  generator.context_ = *std::move(context);
  return generator;
}

Result<Generator> Generator::CreateForHost(const Profile& profile) {
  return Of(StubContext::Create(profile, kHostTarget, HostBackend()));
}

const Profile& Generator::profile() const { return context_->profile; }
const Layout& Generator::layout() const { return context_->layout; }
Target Generator::target() const { return context_->target(); }

Result<CodeBlob> Generator::Stub(const Shape& shape) const { return CopyOfStub(*context_, shape); }

Status Generator::LendStub(const Shape& shape, const BlobUser& use) const {
  return AssembleStub(*context_, context_->Describe(shape), {}, use);
}

Result<CodeBlob> Generator::StubWithPhases(const Shape& shape) const {
  return CopyOfStub(*context_, shape, {.records_phases = true});
}

Result<CodeBlob> Generator::BoundStub(const Shape& shape, uint64_t method) const {
  if (!context_->registers) {
    return context_->Lacks("passes each stub its method: use the `registers` entry to bind one");
  }
  if (shape.is_upcall()) return Error{"an upcall has no method to bind: its callback has data"};
  if (method == 0 || (PointerSize(target()) == 4 && method >> 32 != 0)) {
    return Error{"a bound stub's method must be an address on the target, and not null"};
  }
  return CopyOfStub(*context_, shape, {.bound_method = method});
}

Result<CodeBlob> Generator::Binder(const Shape& shape) const {
  return AssembleBinder(*context_, context_->Describe(shape));
}

int32_t Generator::FragmentFrameSize(const Shape& shape) const {
  return gangway::FragmentFrameSize(*context_, context_->Describe(shape));
}

Result<Fragment> Generator::Inline(const Shape& shape, const CallSite& site) const {
  return AssembleFragment(*context_, context_->Describe(shape), site);
}

Result<std::string> Generator::DescribePlacement(const Shape& shape) const {
  return PlacementTable(*context_, context_->Describe(shape));
}

}  // namespace gangway
