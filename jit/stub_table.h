// A hash table that one thread changes, under a lock, while others search it with none.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "code_record.h"

namespace gangway::jit_internal {

class StubTable {
 public:
  StubTable() { Resize(64); }

  // No key has this hash.
  static constexpr uint32_t kEmpty = 0;

  // Offers records with this hash to `accept`, until it returns true. While a removal is under
  // way it can miss one, so a miss counts only under the lock.
  template <typename Accept>
  void Search(uint32_t hash, Accept accept) const {
    const Slots& current = *current_.load(std::memory_order_acquire);
    for (uint32_t i = hash;; ++i) {
      const uint32_t found = current.HashAt(i);
      if (found == kEmpty) return;
      if (found == hash && accept(*current.RecordAt(i))) return;
    }
  }

  // Only this allocates, and it must come before each Insert.
  void MakeRoomForOne();
  void Insert(CodeRecord& record);

  // Returns how many went. `goes` may be asked twice about a record that stays.
  template <typename Predicate>
  size_t RemoveIf(Predicate goes) {
    const uint32_t before = count_;
    for (uint32_t i = 0; i <= slots().mask(); ++i) {
      while (slots().HashAt(i) != kEmpty && goes(*slots().RecordAt(i))) RemoveAt(i);
    }
    return before - count_;
  }

 private:
  // The hashes lie apart, so that a miss reads little memory. A slot's record is set before its
  // hash and never cleared. The two may not agree, so `accept` has the last word.
  class Slots {
   public:
    explicit Slots(uint32_t capacity)
        : mask_(capacity - 1), hashes_(capacity), records_(capacity) {}

    uint32_t mask() const { return mask_; }
    uint32_t HashAt(uint32_t i) const { return hashes_[i & mask_].load(std::memory_order_acquire); }
    CodeRecord* RecordAt(uint32_t i) const {
      return records_[i & mask_].load(std::memory_order_acquire);
    }
    void Set(uint32_t i, CodeRecord* record, uint32_t hash);
    void Clear(uint32_t i) { hashes_[i & mask_].store(kEmpty, std::memory_order_release); }
    void Put(CodeRecord* record, uint32_t hash);

   private:
    const uint32_t mask_;
    std::vector<std::atomic<uint32_t>> hashes_;
    std::vector<std::atomic<CodeRecord*>> records_;
  };

  Slots& slots() const { return *generations_.back(); }
  void Resize(uint32_t capacity);
  void RemoveAt(uint32_t gap);

  std::atomic<const Slots*> current_ = nullptr;
  // The last is current. A search may still be in the others, which together are smaller.
  std::vector<std::unique_ptr<Slots>> generations_;
  uint32_t count_ = 0;
};

}  // namespace gangway::jit_internal
