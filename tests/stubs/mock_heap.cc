#include "mock_heap.h"

#include <stdexcept>

#include "machine.h"
#include "system.h"

namespace gangway::test {
namespace {

constexpr size_t kObjectSpacing = 32;
constexpr size_t kSpaceSize = 16 * 1024;
constexpr int kSpaces = 16;  // More than one call has safepoints.
constexpr uint32_t kPoison = 0xdeadbeef;

uintptr_t LowMemory() {
  static const uintptr_t memory = AddressOf(MapPages(kSpaces * kSpaceSize, 0xc0000000).data());
  if (uint64_t{memory} >> 32 != 0) throw std::runtime_error("cannot map a heap below 4 GB");
  return memory;
}

}  // namespace

MockHeap::MockHeap(const Layout& layout, int monitor)
    : lock_offset_(layout.lock_word.value_or(0)), monitor_(monitor) {
  set_lock_word(0);
}

uintptr_t MockHeap::Address(int object) const {
  return object == 0 ? 0
                     : LowMemory() + generation_ % kSpaces * kSpaceSize + object * kObjectSpacing;
}

uint32_t MockHeap::lock_word() const { return Peek(Address(monitor_) + lock_offset_, 4); }
void MockHeap::set_lock_word(uint32_t value) { Poke(Address(monitor_) + lock_offset_, value, 4); }

void MockHeap::MoveEverything() {
  const uint32_t word = lock_word();
  set_lock_word(kPoison);
  ++generation_;
  set_lock_word(word);
}

}  // namespace gangway::test
