// Hands out the slots of the `array` entry, for compiled stubs and generic ones alike.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "classifier.h"
#include "scalars.h"

namespace gangway {

class ArraySlots {
 public:
  ArraySlots(Target target, int reference_size, int32_t step, bool has_wide_slots)
      : target_(target),
        reference_size_(reference_size),
        step_(step),
        has_wide_slots_(has_wide_slots) {}

  // The lowest of the slots that the next value takes, in bytes from the array's address.
  int32_t Take(const CType& type) {
    const int size = GoesByAddress(type) ? PointerSize(target_)
                                         : Scalar::Of(type, target_, reference_size_).size;
    const bool is_wide = !type.is_aggregate() && RowOf(type.scalar()).size == ScalarRow::k8;
    const int count = size > std::abs(step_) || (is_wide && has_wide_slots_) ? 2 : 1;
    return std::exchange(next_, next_ + count * step_) + std::min(0, (count - 1) * step_);
  }

  // Bounds on the slots that are taken, with room for a result in the first.
  int32_t lowest() const { return std::min(next_, 0); }
  int32_t size() const { return std::abs(next_) + 8; }

 private:
  const Target target_;
  const int reference_size_;
  const int32_t step_;
  const bool has_wide_slots_;
  int32_t next_ = 0;
};

}  // namespace gangway
