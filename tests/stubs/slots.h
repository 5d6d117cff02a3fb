// The `array` entry's slots by the documented rules, apart from the generator's own account.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "machine.h"

namespace gangway::test {

// What a function returns as a uint64_t.
inline uint64_t CoreResultBits(const Machine& machine) {
  const uint64_t low = machine.Get(CoreResult(0), kWord);
  return kWord == 8 ? low : low | machine.Get(CoreResult(1), 4) << 32;
}

class Slots {
 public:
  Slots(const Layout& layout, uintptr_t first) : layout_(layout), next_(first) {}

  // These take the next value's slots. `is_wide` is for what always has 8 bytes.
  void Put(uint64_t bits, int size, bool is_wide) {
    Poke(Take(size, is_wide), bits, std::max(size, std::abs(layout_.array_slot_size)));
  }
  uint64_t Get(int size, bool is_wide) { return Peek(Take(size, is_wide), std::max(size, 4)); }

  // The bytes that a downcall writes for a scalar result that goes in the slots.
  static int ResultSize(const Layout& layout, int size, bool is_integer) {
    return std::max(size, is_integer ? std::min(kWord, layout.array_slot_size) : 0);
  }

 private:
  uintptr_t Take(int size, bool is_wide) {
    const int step = layout_.array_slot_size;
    const bool takes_two = size > std::abs(step) || (is_wide && layout_.array_wide_slots);
    const uintptr_t lower = takes_two && step < 0 ? next_ + step : next_;
    next_ += takes_two ? 2 * step : step;
    return lower;
  }

  const Layout& layout_;
  uintptr_t next_;
};

}  // namespace gangway::test
