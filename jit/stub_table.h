// A hash table that one thread changes, under a lock, while others search it with none.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "code_record.h"

namespace gangway::jit_internal {

// Each search is counted while it lasts, so that what leaves the table can be freed at once.
class StubTable {
 public:
  // While one lives no search is under way, and TryShare finds nothing.
  class NoSearches {
   public:
    explicit NoSearches(StubTable& table);
    NoSearches(NoSearches&&) = delete;
    ~NoSearches();

   private:
    StubTable& table_;
  };

  // The only call that needs no lock. It never waits, so a miss counts only under the lock.
  CodeRecord* TryShare(const Key& key) {
    std::atomic<uint32_t>& searches = gates_[key.hash % gates_.size()].searches;
    const bool is_open = (searches.fetch_add(1, std::memory_order_acquire) & kShut) == 0;
    CodeRecord* const found = is_open ? Share(key) : nullptr;
    searches.fetch_sub(1, std::memory_order_release);
    return found;
  }

  CodeRecord* Share(const Key& key) {
    CodeRecord* record = BucketOf(key.hash).load(std::memory_order_acquire);
    while (record && record->key() != key) record = record->next_in_bucket;
    if (record) record->shares.fetch_add(1, std::memory_order_relaxed);
    return record;
  }

  // It must come before each Insert. Only this allocates, and only if the size is far off.
  void FitToCount();
  void Insert(CodeRecord& record);
  void Remove(const NoSearches& proof, CodeRecord& record);

  void ForEach(const auto& visit) {
    for (const Link& first : buckets_) {
      for (CodeRecord* record = first; record; record = record->next_in_bucket) visit(*record);
    }
  }

  // For the child of a fork, which lacks the threads that were searching.
  void ForgetSearches();

 private:
  using Link = std::atomic<CodeRecord*>;
  static constexpr uint32_t kShut = uint32_t{1} << 31;
  static constexpr size_t kFewestBuckets = 64;

  // There are several, so that threads which want different stubs seldom write to one line.
  struct alignas(64) Gate {
    std::atomic<uint32_t> searches = 0;
  };

  Link& BucketOf(uint32_t hash) { return buckets_[hash & (buckets_.size() - 1)]; }
  void Chain(CodeRecord& record);

  size_t count_ = 0;
  std::array<Gate, 8> gates_;
  std::vector<Link> buckets_ = std::vector<Link>(kFewestBuckets);
};

}  // namespace gangway::jit_internal
