// The tables behind JNI's local, global and weak references.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include <gangway/host/runtime.h>

#include "process/fork.h"

namespace gangway::host {

// A handle is the address of a root in a stub's frame or a method record, or else it is
// serial : index : tag. Outside checked mode, a table gives all its handles one serial.
enum class HandleTag : uint8_t { kSlot = 0, kGlobal = 1, kWeak = 2, kLocal = 3 };

inline constexpr int kHandleTagBits = 2;
inline constexpr int kHandleIndexBits = sizeof(void*) == 8 ? 24 : 20;
inline constexpr uint32_t kMaxReferences = 1U << kHandleIndexBits;
inline constexpr uint32_t kNoEntry = UINT32_MAX;

inline HandleTag TagOf(jobject handle) {
  return static_cast<HandleTag>(reinterpret_cast<uintptr_t>(handle) & 3);
}

inline jobjectRefType RefTypeOf(jobject handle) {
  if (TagOf(handle) == HandleTag::kGlobal) return JNIGlobalRefType;
  return TagOf(handle) == HandleTag::kWeak ? JNIWeakGlobalRefType : JNILocalRefType;
}

inline uint32_t IndexOf(jobject handle) {
  return (reinterpret_cast<uintptr_t>(handle) >> kHandleTagBits) & (kMaxReferences - 1);
}

inline jobject MakeHandle(HandleTag tag, uint32_t index, uintptr_t serial) {
  return reinterpret_cast<jobject>((serial << kHandleIndexBits | index) << kHandleTagBits |
                                   static_cast<uintptr_t>(tag));
}

// One counter serves every table, so that another thread's handle does not match either.
uint32_t NextSerial();

struct ReferenceEntry {
  Object* object = nullptr;
  uint32_t serial = 0;
  uint32_t next_free = kNoEntry;  // Or kInUse.

  static constexpr uint32_t kInUse = kNoEntry - 1;

  bool Matches(HandleTag tag, jobject handle) const {
    return next_free == kInUse && MakeHandle(tag, IndexOf(handle), serial) == handle;
  }
};

// One thread's local references: a stack of scopes, each of which reuses its own deleted entries.
class LocalTable {
 public:
  explicit LocalTable(bool checked) : checked_(checked) { Open(); }

  // Null if the table has reached its limit.
  jobject Add(Object* object) {
    uint32_t index = scopes_.back().first_free;
    if (index != kNoEntry) {
      scopes_.back().first_free = entries_[index].next_free;
    } else if (top_ < entries_.size() || Reserve(1)) [[likely]] {
      index = top_++;
    } else {
      return nullptr;
    }
    const uint32_t serial = checked_ ? NextSerial() : 0;
    groups_[index / kGroupSize].may_be_used = true;
    entries_[index] = {object, serial, ReferenceEntry::kInUse};
    return MakeHandle(HandleTag::kLocal, index, serial);
  }

  Object* Get(jobject handle) const { return entries_[IndexOf(handle)].object; }
  bool IsLive(jobject handle) const {
    return IndexOf(handle) < top_ && entries_[IndexOf(handle)].Matches(HandleTag::kLocal, handle);
  }
  void Remove(jobject handle) {
    // Deleting twice must not put an entry on a free list twice.
    if (!IsLive(handle)) return;
    const uint32_t index = IndexOf(handle);
    Scope& scope = index >= scopes_.back().base ? scopes_.back() : OuterScopeOf(index);
    entries_[index] = {.next_free = scope.first_free};
    scope.first_free = index;
  }
  bool Reserve(uint32_t count);

  // The scope of a native call or a Frame. Closing it also pops what was pushed inside it.
  void Open() {
    Push();
    floor_ = static_cast<uint32_t>(scopes_.size());
  }
  void Close() {
    const Scope scope = scopes_[floor_ - 1];
    scopes_.erase(scopes_.begin() + (floor_ - 1), scopes_.end());
    top_ = scope.base;
    floor_ = scope.outer_floor;
  }

  // PushLocalFrame and PopLocalFrame. Pop does nothing to a scope that was opened.
  void Push() { scopes_.push_back({top_, kNoEntry, floor_}); }
  void Pop();
  bool has_pushed() const { return scopes_.size() > floor_; }

  // Since the innermost opened scope began. Deleted entries count until they are reused.
  uint32_t CountInCall() const { return top_ - scopes_[floor_ - 1].base; }

  void Visit(const RootVisitor& visit);

 private:
  struct Scope {
    uint32_t base;
    uint32_t first_free;
    uint32_t outer_floor;
  };

  Scope& OuterScopeOf(uint32_t index);

  // Lets a collection pass over long runs of deleted entries.
  static constexpr uint32_t kGroupSize = 256;
  struct Group {
    bool may_be_used = false;
  };

  std::vector<ReferenceEntry> entries_;
  std::vector<Group> groups_;
  std::vector<Scope> scopes_;
  uint32_t top_ = 0;
  uint32_t floor_ = 0;  // The number of scopes up to and including the innermost opened one.
  bool checked_;
};

// Global or weak references. Entries never move, so reading one takes no lock. The chunks are dealt
// out among shards with a lock each, so that threads seldom wait for one another.
class GlobalTable {
 public:
  GlobalTable(HandleTag tag, bool checked) : tag_(tag), checked_(checked) {}

  // `thread_id` only chooses the shard to try first. Null if the table has reached its limit.
  jobject Add(Object* object, uint32_t thread_id = 0);
  Object** Slot(jobject handle) { return &At(IndexOf(handle)).object; }
  bool IsLive(jobject handle);
  void Remove(jobject handle);
  void Visit(const RootVisitor& visit);

 private:
  static constexpr uint32_t kChunkSize = 4096;
  static constexpr uint32_t kChunks = kMaxReferences / kChunkSize;
  static constexpr uint32_t kShards = 8;

  struct Chunk {
    void SetUsed(uint32_t position, bool is_used);
    void Visit(const RootVisitor& visit);

    // The bits lead a collection straight to the entries that are in use.
    uint64_t used_words = 0;
    std::array<uint64_t, kChunkSize / 64> used{};
    std::array<ReferenceEntry, kChunkSize> entries;
  };

  // It owns each chunk whose number, modulo kShards, is its own.
  struct Shard {
    ForkSafeMutex mutex;
    uint32_t taken = 0;  // Entries that have ever been used.
    uint32_t first_free = kNoEntry;
    std::array<char, 64> gap{};  // Keeps the next shard out of this one's cache lines.
  };

  Chunk& ChunkOf(uint32_t index) { return *chunks_[index / kChunkSize]; }
  ReferenceEntry& At(uint32_t index) { return ChunkOf(index).entries[index % kChunkSize]; }
  Shard& ShardOf(jobject handle) { return shards_[IndexOf(handle) / kChunkSize % kShards]; }
  uint32_t TakeEntry(uint32_t shard_number);
  bool IsLiveLocked(jobject handle);

  const HandleTag tag_;
  const bool checked_;
  const uint32_t serial_ = NextSerial();  // So that a handle of an earlier runtime deletes nothing.
  std::array<std::unique_ptr<Chunk>, kChunks> chunks_;
  std::array<Shard, kShards> shards_;
};

}  // namespace gangway::host
