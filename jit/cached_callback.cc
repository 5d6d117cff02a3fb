#include <gangway/cached_callback.h>

#include "cache_state.h"
#include "or_out_of_memory.h"

namespace gangway {
namespace {

using jit_internal::Cache;
using jit_internal::CodeRecord;
using jit_internal::OrOutOfMemory;

// The message for what is wrong, or null.
const char* FaultOfAim(const Cache* cache, const CodeRecord* stub, const CallbackTarget& target) {
  if (!cache) return "an empty callback cannot be aimed";
  const Modifiers* upcall = stub && stub->key ? stub->key->upcall_modifiers() : nullptr;
  if (!upcall) return "a callback's stub must be the one that Stub gives for an upcall";
  if (&stub->owner != cache) return "a callback's stub must be from the callback's own cache";
  if (!target.handler) return "a callback needs a handler";
  if (!target.attach && upcall->kind != Kind::kCritical) {
    return "a callback needs an `attach` function, unless its upcall is critical";
  }
  return nullptr;
}

}  // namespace

Result<CachedCallback> CachedCallback::Create(CodeCache& cache, const Code& stub,
                                              const CallbackTarget& target) {
  return OrOutOfMemory([&]() -> Result<CachedCallback> {
    Result<CachedCallback> callback = Reserve(cache);
    if (!callback) return callback;
    if (const Status aimed = callback->Aim(stub, target); !aimed) return aimed.error();
    return callback;
  });
}

Result<CachedCallback> CachedCallback::Reserve(CodeCache& cache) {
  return OrOutOfMemory([&]() -> Result<CachedCallback> {
    Cache& state = Cache::Of(cache);
    const Result<jit_internal::CallbackSlot> slot = state.TakeCallback();
    if (!slot) return slot.error();
    return CachedCallback(&state, slot->record, slot->entry);
  });
}

Status CachedCallback::Aim(const Code& stub, const CallbackTarget& target) {
  CodeRecord* record = Cache::RecordOf(stub);
  if (const char* fault = FaultOfAim(cache_, record, target)) {
    return OrOutOfMemory([&]() -> Status { return Error{fault}; });
  }
  record->Pin();
  *record_ = {stub.As<void()>(), target.handler, target.data, target.attach, target.thread_offset};
  return {};
}

void CachedCallback::Release() { cache_->ReturnCallback({record_, entry_}); }

}  // namespace gangway
