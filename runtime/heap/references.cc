#include "references.h"

#include <algorithm>
#include <bit>

namespace gangway::host {
namespace {

void SetBit(uint64_t& bits, uint32_t position, bool value) {
  bits = (bits & ~(uint64_t{1} << position)) | uint64_t{value} << position;
}

template <typename Visit>
void ForEachBit(uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

}  // namespace

uint32_t NextSerial() {
  static std::atomic<uint32_t> next = 1;
  return next.fetch_add(1, std::memory_order_relaxed);
}

LocalTable::Scope& LocalTable::OuterScopeOf(uint32_t index) {
  return *std::prev(std::ranges::upper_bound(scopes_, index, {}, &Scope::base));
}

bool LocalTable::Reserve(uint32_t count) {
  if (count > kMaxReferences - top_) return false;
  if (top_ + count > entries_.size()) {
    const size_t doubled = std::clamp<size_t>(entries_.size() * 2, 32, kMaxReferences);
    const size_t size = std::max<size_t>(top_ + count, doubled);
    groups_.resize(size / kGroupSize + 1);
    entries_.resize(size);
  }
  return true;
}

void LocalTable::Pop() {
  if (scopes_.size() == floor_) return;
  top_ = scopes_.back().base;
  scopes_.pop_back();
}

void LocalTable::Visit(const RootVisitor& visit) {
  for (uint32_t first = 0; first < top_; first += kGroupSize) {
    Group& group = groups_[first / kGroupSize];
    if (!group.may_be_used) continue;
    bool is_used = false;
    for (ReferenceEntry& entry : std::span(&entries_[first], std::min(kGroupSize, top_ - first))) {
      if (!entry.object) continue;
      is_used = true;
      visit(entry.object);
    }
    if (!is_used) group.may_be_used = false;
  }
}

jobject GlobalTable::Add(Object* object) {
  const std::lock_guard lock(mutex_);
  uint32_t index = first_free_;
  if (index != kNoEntry) {
    first_free_ = At(index).next_free;
  } else {
    if (top_ == kMaxReferences) return nullptr;
    if (top_ % kChunkSize == 0) chunks_[top_ / kChunkSize] = std::make_unique<Chunk>();
    index = top_++;
  }
  const uint32_t serial = checked_ ? NextSerial() : serial_;
  At(index) = {object, serial, ReferenceEntry::kInUse};
  SetUsed(index, true);
  return MakeHandle(tag_, index, serial);
}

void GlobalTable::SetUsed(uint32_t index, bool is_used) {
  const uint32_t word = index % kChunkSize / 64;
  uint64_t& used = chunks_[index / kChunkSize]->used[word];
  SetBit(used, index % 64, is_used);
  SetBit(used_words_[index / kChunkSize], word, used != 0);
}

bool GlobalTable::IsLiveLocked(jobject handle) {
  return IndexOf(handle) < top_ && At(IndexOf(handle)).Matches(tag_, handle);
}

bool GlobalTable::IsLive(jobject handle) {
  const std::lock_guard lock(mutex_);
  return IsLiveLocked(handle);
}

void GlobalTable::Remove(jobject handle) {
  const std::lock_guard lock(mutex_);
  if (!IsLiveLocked(handle)) return;
  At(IndexOf(handle)) = {.next_free = first_free_};
  first_free_ = IndexOf(handle);
  SetUsed(first_free_, false);
}

void GlobalTable::Visit(const RootVisitor& visit) {
  const std::lock_guard lock(mutex_);
  for (uint32_t i = 0; i * kChunkSize < top_; ++i) {
    Chunk& chunk = *chunks_[i];
    ForEachBit(used_words_[i], [&](int word) {
      ForEachBit(chunk.used[word], [&](int bit) {
        if (Object*& object = chunk.entries[word * 64 + bit].object) visit(object);
      });
    });
  }
}

}  // namespace gangway::host
