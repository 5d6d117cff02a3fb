#include <sys/mman.h>

#include <stdexcept>

#include <gangway/callback.h>

#include "../../command/bench/segment_base.h"
#include "other_systems.h"
#include "system.h"

namespace gangway::test {
namespace {

thread_local uintptr_t thread_word = 0;

}  // namespace

std::span<uint8_t> MapPages(size_t size, uintptr_t hint) {
  void* pages = mmap(reinterpret_cast<void*>(hint), size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::runtime_error("cannot map pages");
  return {static_cast<uint8_t*>(pages), size};
}

void ProtectPages(std::span<uint8_t> pages, Access access) {
  const int protection = access == Access::kExecute ? PROT_READ | PROT_EXEC : PROT_NONE;
  if (mprotect(pages.data(), pages.size(), protection) != 0) {
    throw std::runtime_error("cannot protect pages");
  }
}

void UnmapPages(std::span<uint8_t> pages) { munmap(pages.data(), pages.size()); }

void SetThreadWord(uintptr_t value) { thread_word = value; }

// On arm64 Linux leaves zero in the register that Apple's offsets start from.
intptr_t ThreadWordOffset(Target target) {
  if (target == Target::kX86_64Apple) {
    constexpr intptr_t kKeyOffset = 260 * sizeof(void*);
    bench::SetSegmentBase(Segment::kGs, AddressOf(&thread_word) - kKeyOffset);
    return kKeyOffset;
  }
  return IsOtherSystem(target) ? reinterpret_cast<intptr_t>(&thread_word)
                               : GANGWAY_THREAD_OFFSET(thread_word);
}

}  // namespace gangway::test
