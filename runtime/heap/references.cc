#include "references.h"

#include <algorithm>
#include <bit>
#include <utility>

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

void GlobalTable::Chunk::SetUsed(uint32_t position, bool is_used) {
  const uint32_t word = position / 64;
  SetBit(used[word], position % 64, is_used);
  SetBit(used_words, word, used[word] != 0);
}

void GlobalTable::Chunk::Visit(const RootVisitor& visit) {
  ForEachBit(used_words, [&](int word) {
    ForEachBit(used[word], [&](int bit) {
      if (Object*& object = entries[word * 64 + bit].object) visit(object);
    });
  });
}

// kNoEntry if the shard is full.
uint32_t GlobalTable::TakeEntry(uint32_t shard_number) {
  Shard& shard = shards_[shard_number];
  if (shard.first_free != kNoEntry) {
    return std::exchange(shard.first_free, At(shard.first_free).next_free);
  }
  const uint32_t chunk = shard.taken / kChunkSize * kShards + shard_number;
  if (chunk >= kChunks) return kNoEntry;
  if (!chunks_[chunk]) chunks_[chunk] = std::make_unique<Chunk>();
  return chunk * kChunkSize + shard.taken++ % kChunkSize;
}

jobject GlobalTable::Add(Object* object, uint32_t thread_id) {
  for (uint32_t tried = 0; tried < kShards; ++tried) {
    const uint32_t shard_number = (thread_id + tried) % kShards;
    const std::lock_guard lock(shards_[shard_number].mutex);
    const uint32_t index = TakeEntry(shard_number);
    if (index == kNoEntry) continue;
    const uint32_t serial = checked_ ? NextSerial() : serial_;
    At(index) = {object, serial, ReferenceEntry::kInUse};
    ChunkOf(index).SetUsed(index % kChunkSize, true);
    return MakeHandle(tag_, index, serial);
  }
  return nullptr;
}

bool GlobalTable::IsLiveLocked(jobject handle) {
  return chunks_[IndexOf(handle) / kChunkSize] && At(IndexOf(handle)).Matches(tag_, handle);
}

bool GlobalTable::IsLive(jobject handle) {
  const std::lock_guard lock(ShardOf(handle).mutex);
  return IsLiveLocked(handle);
}

void GlobalTable::Remove(jobject handle) {
  Shard& shard = ShardOf(handle);
  const std::lock_guard lock(shard.mutex);
  if (!IsLiveLocked(handle)) return;
  const uint32_t index = IndexOf(handle);
  At(index) = {.next_free = std::exchange(shard.first_free, index)};
  ChunkOf(index).SetUsed(index % kChunkSize, false);
}

void GlobalTable::Visit(const RootVisitor& visit) {
  for (uint32_t shard_number = 0; shard_number < kShards; ++shard_number) {
    const ForkSafeMutex::CalloutLock lock(shards_[shard_number].mutex);
    for (uint32_t i = shard_number; i < kChunks && chunks_[i]; i += kShards) {
      chunks_[i]->Visit(visit);
    }
  }
}

}  // namespace gangway::host
