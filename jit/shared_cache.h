// What lies behind a CodeCache. It lives until that and every Code have gone.
#pragma once

#include <deque>
#include <mutex>

#include <gangway/code_cache.h>

#include "code_record.h"
#include "code_space.h"
#include "stub_table.h"

namespace gangway::jit_internal {

class Cache {
 public:
  Cache(const CodeCacheOptions& options, CodeSpace space);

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

  Result<Code> Compile(const Key& key, const Shape& shape);
  Result<Code> Install(const CodeDescription& description, const CodeWriter& write);
  size_t Trim();
  CodeCacheStatistics statistics() const;

  // Either may delete this.
  void FreeUnshared(CodeRecord& record);
  void Close();

 private:
  ~Cache();

  static Code Adopt(CodeRecord& record) {
    return {&record, reinterpret_cast<uintptr_t>(record.address) + (IsThumb(kHostTarget) ? 1 : 0)};
  }

  Result<Code> Add(const Key& key, const Shape& shape, const CodeBlob& blob);

  static void BeforeFork();
  template <void (CodeSpace::*kStep)()>
  static void AfterFork();

  // These need the lock.
  CodeRecord* FindLocked(const Key& key) const;
  Result<CodeRecord*> Allocate(const Request& request, std::span<const UnwindEvent> unwind);
  void Announce(CodeRecord& record, std::string_view name, std::span<const UnwindEvent> unwind);
  void Free(CodeRecord& record);
  size_t FreeUnheldStubs();
  void DeleteIfDone(std::unique_lock<std::mutex> lock);

  const CodeCacheOptions options_;
  StubTable table_;
  // Installing writes all that follows, and should not take a hit's cache line from it.
  alignas(64) mutable std::mutex mutex_;
  CodeSpace space_;
  std::deque<CodeRecord> records_;
  CodeRecord* spare_records_ = nullptr;
  CodeCacheStatistics statistics_;
  bool closed_ = false;
};

}  // namespace gangway::jit_internal
