// A file of its own, as it is what links every backend.
#include <gangway/generator.h>

#include "stub_context.h"

namespace gangway {

Result<Generator> Generator::Create(const Profile& profile, Target target) {
  return Of(StubContext::Create(profile, target, BackendFor(target)));
}

}  // namespace gangway
