#include "instruction_cache.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <gangway/host_target.h>

#include "linux/mapping.h"
#include "platform.h"

namespace gangway::os {
namespace {

// Where the kernel does the flushing, it interrupts every core that is running the process, and
// that empties their pipelines too. Some compilers' builtin does nothing there.
#ifdef SYS_riscv_flush_icache
constexpr bool kKernelFlushes = true;
bool MayFlush() { return syscall(SYS_riscv_flush_icache, 0L, 0L, 0L) == 0; }
void Flush(char* start, char* end) { syscall(SYS_riscv_flush_icache, start, end, 0L); }
#else
constexpr bool kKernelFlushes = false;
bool MayFlush() { return true; }
void Flush(char* start, char* end) { __builtin___clear_cache(start, end); }
#endif

bool NeedsCoreBarrier() { return !IsaOf(kHostTarget).has_coherent_code && !kKernelFlushes; }

}  // namespace

Status PrepareToSynchronizeCores() {
  if (!MayFlush()) return RefusedForCode("riscv_flush_icache");
  if (!NeedsCoreBarrier() ||
      syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) == 0) {
    return {};
  }
  return RefusedForCode("membarrier with SYNC_CORE");
}

void FlushInstructionCache(std::span<uint8_t> bytes) {
  auto* const start = reinterpret_cast<char*>(bytes.data());
  Flush(start, start + bytes.size());
}

void SynchronizeCores() {
  if (NeedsCoreBarrier()) syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

}  // namespace gangway::os
