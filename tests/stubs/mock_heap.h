// Objects that all move at every collection, so that a stale reference never passes for a good one.
#pragma once

#include <cstdint>

#include <gangway/layout.h>

namespace gangway::test {

// An object is known by its number, and 0 is null. Addresses fit in 32 bits.
class MockHeap {
 public:
  static constexpr int kClass = 1;
  static constexpr int kResult = 2;
  static constexpr int kFirstArgument = 3;
  // Where an object keeps the word that a receiver-class guard reads.
  static constexpr int32_t kClassOffset = 16;

  // Only `monitor` has a lock word and a class word.
  MockHeap(const Layout& layout, int monitor);

  uintptr_t Address(int object) const;
  static uint32_t LengthOf(int array) { return array * 0x00610301U; }
  uint32_t lock_word() const;
  void set_lock_word(uint32_t value);
  void MoveEverything();

 private:
  const int32_t lock_offset_;
  const int monitor_;
  int generation_ = 0;
};

}  // namespace gangway::test
