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

// With the meanings of gangway_callback's fields.
struct CallbackTarget {
  void (*handler)() = nullptr;
  void* data = nullptr;
  void* (*attach)(const gangway_callback* callback) = nullptr;  // A critical upcall needs none.
  intptr_t thread_offset = 0;
};

// It may be made on one thread and destroyed on another, also once its handler has started. A call
// after that aborts the process, until another callback takes its address.
class CachedCallback {
 public:
  // `stub` is from this cache's Stub, for an upcall. The cache keeps it from then on.
  static Result<CachedCallback> Create(CodeCache& cache, const Code& stub,
                                       const CallbackTarget& target);

  // For an address that is needed before the shape is known. A call before Aim aborts the process.
  static Result<CachedCallback> Reserve(CodeCache& cache);

  CachedCallback() = default;
  CachedCallback(CachedCallback&& other) noexcept
      : cache_(std::exchange(other.cache_, nullptr)),
        record_(std::exchange(other.record_, nullptr)),
        entry_(std::exchange(other.entry_, 0)) {}
  CachedCallback& operator=(CachedCallback other) noexcept {
    std::swap(cache_, other.cache_);
    std::swap(record_, other.record_);
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~CachedCallback() {
    if (record_) Release();
  }

  explicit operator bool() const { return record_ != nullptr; }

  // As for Create. No call may be between the callback's first instruction and its handler.
  Status Aim(const Code& stub, const CallbackTarget& target);

  // The address to call, with its Thumb bit on 32-bit ARM.
  uintptr_t entry() const { return entry_; }
  template <typename Function>
  Function* As() const {
    return reinterpret_cast<Function*>(entry_);
  }

  // What `attach` is given.
  const gangway_callback* record() const { return record_; }

 private:
  CachedCallback(jit_internal::Cache* cache, gangway_callback* record, uintptr_t entry)
      : cache_(cache), record_(record), entry_(entry) {}
  void Release();

  jit_internal::Cache* cache_ = nullptr;
  gangway_callback* record_ = nullptr;
  uintptr_t entry_ = 0;
};

}  // namespace gangway
