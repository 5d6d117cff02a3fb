// C function pointers that enter a runtime, made while it runs. docs/jit.md is the manual.
//
//   Code stub = *cache.Stub(generator, *Shape::Parse("upcall (ptr, ptr) -> i32"));
//   CachedCallback compare = *CachedCallback::Create(cache, stub, {handler, data, attach});
//   qsort(items, count, size, compare.As<int(const void*, const void*)>());
#pragma once

#include <cstdint>
#include <utility>

#include <gangway/callback.h>
#include <gangway/code_cache.h>
#include <gangway/result.h>

namespace gangway {

namespace jit_internal {
struct CallbackSlot;
}  // namespace jit_internal

// With the meanings of gangway_callback's fields.
struct CallbackTarget {
  void (*handler)() = nullptr;
  void* data = nullptr;
  void* (*attach)(const gangway_callback* callback) = nullptr;  // A critical upcall needs none.
  intptr_t thread_offset = 0;
};

// It may be made on one thread and destroyed on another, also once its handler has started. A call
// after that aborts the process, until the cache trims its trampoline or uses it again.
class CachedCallback {
 public:
  // `stub` is from this cache's Stub, for an upcall. The callback has a share in it.
  static Result<CachedCallback> Create(CodeCache& cache, Code stub, const CallbackTarget& target);

  // For an address that is needed before the shape is known. A call before Aim aborts the process.
  static Result<CachedCallback> Reserve(CodeCache& cache);

  CachedCallback() = default;
  CachedCallback(CachedCallback&& other) noexcept
      : trampoline_(std::move(other.trampoline_)),
        stub_(std::move(other.stub_)),
        slot_(std::exchange(other.slot_, nullptr)) {}
  CachedCallback& operator=(CachedCallback other) noexcept {
    std::swap(trampoline_, other.trampoline_);
    std::swap(stub_, other.stub_);
    std::swap(slot_, other.slot_);
    return *this;
  }
  ~CachedCallback() {
    if (slot_) Release();
  }

  explicit operator bool() const { return slot_ != nullptr; }

  // As for Create. No call may be between the callback's first instruction and its handler.
  Status Aim(Code stub, const CallbackTarget& target);

  // The address to call, with its Thumb bit on 32-bit ARM.
  uintptr_t entry() const { return trampoline_.entry(); }
  template <typename Function>
  Function* As() const {
    return trampoline_.As<Function>();
  }

  // What `attach` is given.
  const gangway_callback* record() const;

 private:
  friend class jit_internal::Cache;
  CachedCallback(Code trampoline, jit_internal::CallbackSlot* slot)
      : trampoline_(std::move(trampoline)), slot_(slot) {}
  void Release();

  Code trampoline_;
  Code stub_;
  jit_internal::CallbackSlot* slot_ = nullptr;
};

}  // namespace gangway
