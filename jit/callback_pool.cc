// A free record has the next one as its `data`, and its own trampoline as its `thread_offset`.
#include "callback_pool.h"

#include <cstdio>
#include <cstdlib>

namespace gangway::jit_internal {
namespace {

// A trampoline leaves the stack as its caller made it, so a backtrace from here shows that caller.
[[noreturn]] void RefuseCallOfUnusedCallback() {
  std::fputs("gangway: a callback was called after it was freed, or before it was aimed\n", stderr);
  std::abort();
}

}  // namespace

void CallbackPool::AddNew(CallbackSlot slot) {
  ++slot_count_;
  Return(slot);
}

CallbackSlot CallbackPool::Take() {
  gangway_callback* record = oldest_;
  const auto entry = static_cast<uintptr_t>(record->thread_offset);
  oldest_ = static_cast<gangway_callback*>(record->data);
  --free_count_;
  *record = {.stub = RefuseCallOfUnusedCallback};
  return {record, entry};
}

void CallbackPool::Return(CallbackSlot slot) {
  *slot.record = {.stub = RefuseCallOfUnusedCallback,
                  .thread_offset = static_cast<intptr_t>(slot.entry)};
  if (free_count_++ == 0) {
    oldest_ = slot.record;
  } else {
    newest_->data = slot.record;
  }
  newest_ = slot.record;
}

}  // namespace gangway::jit_internal
