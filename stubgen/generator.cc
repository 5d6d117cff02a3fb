// Making a generator. Its other functions stand with the code that does their work.
#include <gangway/generator.h>
#include <gangway/host_target.h>

#include <atomic>

#include "stub_context.h"

namespace gangway {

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

}  // namespace gangway
