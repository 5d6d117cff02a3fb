#include "instruction_cache.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <gangway/host_target.h>

#include "linux/mapping.h"
#include "platform.h"

namespace gangway::os {
namespace {

bool HasCoherentCode() { return IsaOf(kHostTarget).has_coherent_code; }

}  // namespace

Status PrepareToSynchronizeCores() {
  if (HasCoherentCode() ||
      syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) == 0) {
    return {};
  }
  return RefusedForCode("membarrier with SYNC_CORE");
}

void FlushInstructionCache(std::span<uint8_t> bytes) {
  auto* const start = reinterpret_cast<char*>(bytes.data());
  __builtin___clear_cache(start, start + bytes.size());
}

void SynchronizeCores() {
  if (!HasCoherentCode()) syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

}  // namespace gangway::os
