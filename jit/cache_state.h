// What a CodeCache and each Code are handles to. It lives until they have all gone, or for good if
// a callback outlives the CodeCache.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include <gangway/code_cache.h>

#include "callback_pool.h"
#include "code_record.h"
#include "code_space.h"
#include "fork_guard.h"
#include "profiler_log.h"
#include "stub_table.h"

namespace gangway::jit_internal {

// What installs code may throw std::bad_alloc, and then leaves nothing half done. What frees code
// allocates nothing. Under the lock no code of the user's runs, and the thread cannot be cancelled.
class Cache {
 public:
  static Result<Cache*> Create(const CodeCacheOptions& options);

  static Cache& Of(const CodeCache& handle) { return *handle.cache_; }
  static CodeRecord* RecordOf(const Code& code) { return code.record_; }

  Code Find(const Key& key) const {
    Code found;
    table_.Search(key.hash(), [&](CodeRecord& record) {
      if (!record.TryShare()) return false;
      Code code = Adopt(record);
      // The record may have gone to other code since the table gave it.
      if (!record.key || !record.key->Matches(key)) return false;
      found = std::move(code);
      return true;
    });
    return found;
  }

  // Installs `blob` under `key`, unless another thread has done so first.
  Result<Code> Add(const Key& key, CodeBlob blob, std::string_view name);
  Result<Code> Install(const CodeDescription& description, const CodeWriter& write);
  Result<CallbackSlot> TakeCallback();
  void ReturnCallback(CallbackSlot slot);
  size_t Trim();
  CodeCacheStatistics statistics() const;

  // Whether anybody is told the names of functions.
  bool wants_names() const { return tells_gdb_ || profiler_log_; }

  // Either may delete this.
  void FreeUnshared(CodeRecord& record);
  void Close();

 private:
  // A record that nobody has a share in yet. It is freed unless it is released, under the lock.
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

  static Code Adopt(CodeRecord& record) { return {&record, record.entry}; }

  // These need the lock.
  CodeRecord* FindLocked(const Key& key) const;
  Result<Unpublished> Allocate(Request request, std::span<const uint8_t> unwind_rules,
                               size_t data_size = 0);
  Status AddCallbacks();
  Status Fill(CodeRecord& record, const Contents& contents);
  void Free(CodeRecord& record);
  size_t FreeUnheldStubs();
  void DeleteIfDone(std::unique_lock<std::mutex> lock);

  const bool tells_gdb_;
  const std::unique_ptr<os::ProfilerLog> profiler_log_;  // Or null.
  StubTable table_;
  // Installing writes all that follows, and should not take a hit's cache line from it.
  alignas(64) mutable std::mutex mutex_;
  CodeSpace space_;
  std::deque<CodeRecord> records_;
  CodeRecord* spare_records_ = nullptr;
  CallbackPool callbacks_;
  CodeRecord* callback_batches_ = nullptr;
  CodeCacheStatistics statistics_;
  bool closed_ = false;
  ForkGuard fork_guard_{mutex_, space_};
};

}  // namespace gangway::jit_internal
