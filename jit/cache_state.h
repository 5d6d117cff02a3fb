// What a CodeCache and each Code are handles to. It lives until they have all gone, or for good if
// a stub stays pinned after the CodeCache.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <gangway/cached_callback.h>
#include <gangway/code_cache.h>

#include "callback_pool.h"
#include "code_record.h"
#include "code_space.h"
#include "fork_guard.h"
#include "profiler_log.h"
#include "stub_table.h"

namespace gangway::jit_internal {

// One function's events as os::CodeRange takes them. With no events there are no rules.
Result<std::vector<uint8_t>> EncodeUnwindRules(size_t code_size,
                                               std::span<const UnwindEvent> events);

// What installs code may throw std::bad_alloc, and then leaves nothing half done. What frees code
// needs no memory. Under the lock no code of the user's runs, and the thread cannot be cancelled.
//
// Stubs and trampolines stay when their last share goes, and are put on a list. So a sweep looks
// only at what has been released since the last, and a full cache refuses at once.
class Cache {
 public:
  [[gnu::cold]] static Result<Cache*> Create(const CodeCacheOptions& options);

  static Cache& Of(const CodeCache& handle) { return *handle.cache_; }
  static CodeRecord* RecordOf(const Code& code) { return code.record_; }

  Code Find(const Key& key) {
    CodeRecord* const found = table_.TryShare(key);
    return found ? Adopt(*found) : Code();
  }

  // Installs `blob` under `key`, unless another thread has done so first.
  Result<Code> Add(const Key& key, const CodeBlob& blob, std::string_view name);
  Result<Code> Install(const CodeDescription& description, const CodeWriter& write);

  Result<CachedCallback> TakeCallback();
  void Aim(CachedCallback& callback, Code stub, const CallbackTarget& target);
  void ReturnCallback(const CachedCallback& callback);

  size_t Trim(bool unpins);
  CodeCacheStatistics statistics() const;

  // Whether anybody is told the names of functions.
  bool wants_names() const { return tells_gdb_ || profiler_log_; }

  // Either may delete this.
  void ReleaseLastShare(CodeRecord& record);
  void Close();

 private:
  // A record that only its maker has seen. It is freed unless it is released, under the lock.
  struct FreeUnpublished {
    void operator()(CodeRecord* record) const { record->owner.Free(*record); }
  };
  using Unpublished = std::unique_ptr<CodeRecord, FreeUnpublished>;

  struct Contents {
    std::string_view name;
    std::span<const uint8_t> code;
    std::span<const UnwindEvent> unwind;
    std::span<const uint8_t> unwind_rules;
  };

  Cache(CodeSpace space, bool tells_gdb, std::unique_ptr<os::ProfilerLog> profiler_log);
  ~Cache() = default;

  static Code Adopt(CodeRecord& record, size_t offset = 0) {
    return {&record, reinterpret_cast<uintptr_t>(&record.code[offset]) + record.owner.entry_bit_};
  }
  static bool HasBeenCalled(const CachedCallback& callback);

  // These need the lock.
  Result<Unpublished> Allocate(Request request, std::span<const uint8_t> unwind_rules,
                               size_t following_size = 0);
  Status Fill(CodeRecord& record, const Contents& contents);
  Status AddCallbacks();
  static void Pin(CodeRecord& stub);
  void UnpinStubs();
  void DropShare(CodeRecord& record);
  size_t FreeUnheld();
  void Free(CodeRecord& record);
  void DeleteIfDone(std::unique_lock<std::mutex> lock);

  StubTable table_;
  const uintptr_t entry_bit_;
  const bool tells_gdb_;
  const std::unique_ptr<os::ProfilerLog> profiler_log_;  // Or null.
  // Installing writes all that follows, and should not take a hit's cache line from it.
  alignas(64) mutable std::mutex mutex_;
  CodeSpace space_;
  CodeRecord* listed_ = nullptr;
  CallbackPool free_callbacks_;
  size_t live_callbacks_ = 0;
  CodeCacheStatistics statistics_;
  bool closed_ = false;
  ForkGuard fork_guard_{mutex_, space_, table_};
};

}  // namespace gangway::jit_internal
