// A callback has a share in its batch of trampolines and in its stub. Once it has gone, no call is
// in its trampoline, since each has reached its handler. But a handler may still return to the
// stub, from any thread or coroutine and at any time, and a stub leaves no sign that it has
// returned. What can be known for nothing is whether a callback was ever called. If it was, its
// stub is pinned until the program says that no handler is running.
#include <gangway/cached_callback.h>

#include <unwind.h>

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "cache_state.h"
#include "convention.h"
#include "errors.h"
#include "trampolines.h"

namespace gangway {
namespace jit_internal {
namespace {

constexpr TrampolineBatch kBatch = {kHostTarget, CallbackPool::kBatchSize, 0, 0,
                                    sizeof(CallbackSlot)};

// The message for what is wrong, or null.
const char* FaultOfAim(const CodeRecord* batch, const CodeRecord* stub,
                       const CallbackTarget& target) {
  if (!batch) return "an empty callback cannot be aimed";
  if (!stub || stub->head.form != Form::kUpcall) {
    return "a callback's stub must be the one that Stub gives for an upcall";
  }
  if (&stub->owner != &batch->owner) {
    return "a callback's stub must be from the callback's own cache";
  }
  if (!target.handler) return "a callback needs a handler";
  if (!target.attach && stub->head.modifiers.kind != Kind::kCritical) {
    return "a callback needs an `attach` function, unless its upcall is critical";
  }
  return nullptr;
}

bool ThisThreadReturnsTo(std::span<const uint8_t> code) {
  struct Search {
    std::span<const uint8_t> code;
    bool found = false;
  } search = {code};
  const auto look = [](_Unwind_Context* frame, void* opaque) {
    auto& [code, found] = *static_cast<Search*>(opaque);
    found = _Unwind_GetIP(frame) - reinterpret_cast<uintptr_t>(code.data()) < code.size();
    return found ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(look, &search);
  return search.found;
}

}  // namespace

[[gnu::noinline]] Status Cache::AddCallbacks() {
  const std::array unwind = {UnwindEvent{.value = AbiOf(kHostTarget).entry_frame_size()}};
  const auto rules = EncodeUnwindRules(kBatch.code_size(), unwind);
  if (!rules) return rules.error();
  Result<Unpublished> allocated =
      Allocate({.size = kBatch.code_size()}, *rules, kBatch.count * sizeof(CallbackSlot));
  if (!allocated) return allocated.error();
  CodeRecord& record = **allocated;
  auto* const slots = record.following<CallbackSlot>();
  TrampolineBatch batch = kBatch;
  batch.address = reinterpret_cast<uintptr_t>(record.code.data());
  batch.records = reinterpret_cast<uintptr_t>(slots);
  const std::vector<uint8_t> code = MakeTrampolineBatch(batch);
  if (Status filled = Fill(record, {"gangway_callbacks", code, unwind, *rules}); !filled) {
    return filled;
  }
  record.role = CodeRecord::Role::kTrampolines;
  for (size_t i = 0; i < batch.count; ++i) free_callbacks_.Put(slots[i], record);
  DropShare(*allocated->release());
  return {};
}

Result<CachedCallback> Cache::TakeCallback() {
  const std::lock_guard lock(mutex_);
  if (free_callbacks_.free_count() <= CallbackPool::kQuarantine) {
    const Status added = ErrorIfNoMemory([&] { return AddCallbacks(); });
    if (free_callbacks_.free_count() == 0) return added.error();
  }
  const auto [slot, batch] = free_callbacks_.TakeOldest();
  ++batch->shares;
  ++live_callbacks_;
  const size_t index = slot - batch->following<CallbackSlot>();
  return CachedCallback(Adopt(*batch, index * TrampolineBatch::kStride), slot);
}

bool Cache::HasBeenCalled(const CachedCallback& callback) {
  return std::atomic_ref(callback.slot_->record.stub).load() == callback.slot_->stub;
}

void Cache::Aim(CachedCallback& callback, Code stub, const CallbackTarget& target) {
  if (HasBeenCalled(callback)) {
    const std::lock_guard lock(mutex_);
    Pin(*callback.stub_.record_);
  }
  callback.stub_ = std::move(stub);
  const uint8_t& first_call = callback.trampoline_.bytes()[kBatch.first_call_offset()];
  *callback.slot_ = {
      {reinterpret_cast<void (*)()>(reinterpret_cast<uintptr_t>(&first_call) + entry_bit_),
       target.handler, target.data, target.attach, target.thread_offset},
      callback.stub_.As<void()>()};
}

void Cache::ReturnCallback(const CachedCallback& callback) {
  const std::lock_guard lock(mutex_);
  if (HasBeenCalled(callback)) Pin(*callback.stub_.record_);
  free_callbacks_.Put(*callback.slot_, *callback.trampoline_.record_);
  --live_callbacks_;
}

// Gives the cache a share of its own.
void Cache::Pin(CodeRecord& stub) {
  if (!std::exchange(stub.is_pinned, true)) ++stub.shares;
}

// The program answers for other stacks, but this one can be read as far as it has unwind tables.
void Cache::UnpinStubs() {
  std::optional<bool> is_under_cache;
  table_.ForEach([&](CodeRecord& stub) {
    if (!stub.is_pinned) return;
    if (!is_under_cache) is_under_cache = ThisThreadReturnsTo(space_.all_code());
    if (*is_under_cache && ThisThreadReturnsTo(stub.code)) return;
    stub.is_pinned = false;
    DropShare(stub);
  });
}

}  // namespace jit_internal

using jit_internal::Cache;

// Calls between its small parts, and the results that they pass, would take a tenth of its time.
[[gnu::flatten]] Result<CachedCallback> CachedCallback::Create(CodeCache& cache, Code stub,
                                                               const CallbackTarget& target) {
  return ErrorIfNoMemory([&]() -> Result<CachedCallback> {
    Result<CachedCallback> callback = Reserve(cache);
    if (!callback) return callback;
    if (const Status aimed = callback->Aim(std::move(stub), target); !aimed) return aimed.error();
    return callback;
  });
}

Result<CachedCallback> CachedCallback::Reserve(CodeCache& cache) {
  return ErrorIfNoMemory([&] { return Cache::Of(cache).TakeCallback(); });
}

Status CachedCallback::Aim(Code stub, const CallbackTarget& target) {
  const jit_internal::CodeRecord* batch = Cache::RecordOf(trampoline_);
  if (const char* fault = jit_internal::FaultOfAim(batch, Cache::RecordOf(stub), target)) {
    return ErrorIfNoMemory([&]() -> Status { return Error{fault}; });
  }
  batch->owner.Aim(*this, std::move(stub), target);
  return {};
}

const gangway_callback* CachedCallback::record() const { return slot_ ? &slot_->record : nullptr; }

void CachedCallback::Release() { Cache::RecordOf(trampoline_)->owner.ReturnCallback(*this); }

}  // namespace gangway
