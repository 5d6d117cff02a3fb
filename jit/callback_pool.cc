#include "callback_pool.h"

#include <cstdio>
#include <cstdlib>
#include <new>

namespace gangway::jit_internal {
namespace {

// A trampoline leaves the stack as its caller made it, so a backtrace from here shows that caller.
[[noreturn]] void RefuseCallOfUnusedCallback() {
  std::fputs("gangway: a callback was called after it was freed, or before it was aimed\n", stderr);
  std::abort();
}

}  // namespace

void CallbackPool::Put(CallbackSlot& slot, CodeRecord& batch) {
  auto* const added = new (&slot) FreeSlot{RefuseCallOfUnusedCallback, ring_.older, &ring_, &batch};
  ring_.older = added->older->newer = added;
  ++free_count_;
}

void CallbackPool::Remove(CallbackSlot& slot) {
  const FreeSlot& gone = *std::launder(reinterpret_cast<FreeSlot*>(&slot));
  gone.older->newer = gone.newer;
  gone.newer->older = gone.older;
  --free_count_;
}

CallbackPool::Taken CallbackPool::TakeOldest() {
  FreeSlot* const oldest = ring_.newer;
  CodeRecord* const batch = oldest->batch;
  Remove(*reinterpret_cast<CallbackSlot*>(oldest));
  return {new (oldest) CallbackSlot{{.stub = RefuseCallOfUnusedCallback}}, batch};
}

}  // namespace gangway::jit_internal
