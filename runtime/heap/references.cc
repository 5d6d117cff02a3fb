#include "references.h"

#include <algorithm>

namespace gangway::host {
namespace {

bool Matches(const ReferenceEntry& entry, HandleTag tag, jobject handle) {
  return entry.next_free == ReferenceEntry::kInUse &&
         MakeHandle(tag, IndexOf(handle), entry.serial) == handle;
}

}  // namespace

uint32_t NextSerial() {
  static std::atomic<uint32_t> next = 1;
  return next.fetch_add(1, std::memory_order_relaxed);
}

bool LocalTable::IsLive(jobject handle) const {
  return IndexOf(handle) < top_ && Matches(entries_[IndexOf(handle)], HandleTag::kLocal, handle);
}

void LocalTable::Remove(jobject handle) {
  // Deleting twice must not put an entry on a free list twice.
  if (!IsLive(handle)) return;
  const uint32_t index = IndexOf(handle);
  Scope& scope = *std::prev(std::ranges::upper_bound(scopes_, index, {}, &Scope::base));
  entries_[index] = {.next_free = scope.first_free};
  scope.first_free = index;
}

bool LocalTable::Reserve(uint32_t count) {
  if (count > kMaxReferences - top_) return false;
  if (top_ + count > entries_.size()) {
    const size_t doubled = std::clamp<size_t>(entries_.size() * 2, 32, kMaxReferences);
    entries_.resize(std::max<size_t>(top_ + count, doubled));
  }
  return true;
}

void LocalTable::Pop() {
  if (scopes_.size() == floor_) return;
  top_ = scopes_.back().base;
  scopes_.pop_back();
}

void LocalTable::Visit(const RootVisitor& visit) {
  for (ReferenceEntry& entry : std::span(entries_).first(top_)) {
    if (entry.object) visit(entry.object);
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
  const uint32_t serial = checked_ ? NextSerial() : 0;
  At(index) = {object, serial, ReferenceEntry::kInUse};
  return MakeHandle(tag_, index, serial);
}

bool GlobalTable::IsLiveLocked(jobject handle) {
  return IndexOf(handle) < top_ && Matches(At(IndexOf(handle)), tag_, handle);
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
}

void GlobalTable::Visit(const RootVisitor& visit) {
  const std::lock_guard lock(mutex_);
  for (uint32_t i = 0; i < top_; ++i) {
    if (Object*& object = At(i).object) visit(object);
  }
}

}  // namespace gangway::host
