// The callbacks that are not in use. Their trampolines are written once, a batch at a time, so to
// make or free a callback only changes its record.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gangway/callback.h>

namespace gangway::jit_internal {

struct CallbackSlot {
  gangway_callback* record;
  uintptr_t entry;
};

// The caller keeps calls apart with a lock. None allocates.
class CallbackPool {
 public:
  static constexpr size_t kBatchSize = 128;

  // The slot that has been free longest is taken first, and this many should be left. So a stale
  // pointer goes on aborting for a while before it runs another's handler.
  static constexpr size_t kQuarantine = 32;

  size_t free_count() const { return free_count_; }
  size_t taken_count() const { return slot_count_ - free_count_; }

  void AddNew(CallbackSlot slot);
  CallbackSlot Take();  // One must be free. A call of it aborts until its record is filled in.
  void Return(CallbackSlot slot);

 private:
  gangway_callback* oldest_ = nullptr;
  gangway_callback* newest_ = nullptr;
  size_t free_count_ = 0;
  size_t slot_count_ = 0;
};

}  // namespace gangway::jit_internal
