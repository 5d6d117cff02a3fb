// The callbacks that are not in use. Their trampolines are written once, a batch at a time, so to
// make or free a callback only changes its record.
#pragma once

#include <cstddef>

#include <gangway/callback.h>

namespace gangway::jit_internal {

struct CodeRecord;

struct CallbackSlot {
  gangway_callback record;
  void (*stub)();  // Its first call makes this the record's. See TrampolineBatch.
};

// The caller keeps calls apart with a lock. None allocates.
class CallbackPool {
 public:
  static constexpr size_t kBatchSize = 128;

  // The slot that has been free longest is taken first, and this many should be left. So a stale
  // pointer goes on aborting for a while before it runs another's handler.
  static constexpr size_t kQuarantine = 32;

  struct Taken {
    CallbackSlot* slot;
    CodeRecord* batch;
  };

  CallbackPool() = default;
  CallbackPool(CallbackPool&&) = delete;

  size_t free_count() const { return free_count_; }

  void Put(CallbackSlot& slot, CodeRecord& batch);
  void Remove(CallbackSlot& slot);
  Taken TakeOldest();  // One must be free. A call of it aborts until its record is filled in.

 private:
  // What a slot holds while it is here.
  struct FreeSlot {
    void (*stub)();
    FreeSlot* older;
    FreeSlot* newer;
    CodeRecord* batch;
  };

  FreeSlot ring_ = {nullptr, &ring_, &ring_, nullptr};
  size_t free_count_ = 0;
};

}  // namespace gangway::jit_internal
