#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gangway/code_cache.h>

#include "code_space.h"
#include "gdb_symbol.h"

namespace gangway::jit_internal {

// What a stub or a binder is found by. It refers to its generator and its shape.
class Key {
 public:
  static Key OfStub(const Generator& generator, const Shape& shape) {
    return {generator, shape, shape.type_words(), shape.type_hash()};
  }
  // A binder keeps every argument register, whatever the signature.
  static Key OfBinder(const Generator& generator, const Shape& shape) {
    return {generator, shape, {}, 0};
  }

  const Generator& generator() const { return generator_; }
  uint32_t hash() const { return hash_; }

 private:
  friend class StoredKey;

  Key(const Generator& generator, const Shape& shape, std::string_view words, uint32_t hash)
      : generator_(generator), profile_(&generator.profile()), shape_(shape), words_(words) {
    const Modifiers& modifiers = shape.modifiers();
    hash ^= static_cast<uint32_t>(reinterpret_cast<uintptr_t>(profile_));
    hash ^= static_cast<uint32_t>(modifiers.kind) << 24 | uint32_t{modifiers.is_static} << 26;
    constexpr uint32_t kNeverZero = 1U << 31;  // For StubTable.
    hash_ = (hash * uint64_t{0x9e3779b97f4a7c15}) >> 32 | kNeverZero;
  }

  const Generator& generator_;
  const Profile* profile_;  // Copies of a generator share it.
  const Shape& shape_;
  std::string_view words_;
  uint32_t hash_;
};

// It keeps a shape's words, which are much smaller than its types.
class StoredKey {
 public:
  explicit StoredKey(const Key& key)
      : generator_(key.generator_),
        profile_(key.profile_),
        words_(key.words_),
        modifiers_(key.shape_.modifiers()),
        form_(key.shape_.form()) {}

  bool Matches(const Key& key) const {
    return profile_ == key.profile_ && form_ == key.shape_.form() &&
           modifiers_ == key.shape_.modifiers() && words_ == key.words_;
  }

  // Null unless it is an upcall stub's.
  const Modifiers* upcall_modifiers() const {
    return form_ == Form::kUpcall ? &modifiers_ : nullptr;
  }

 private:
  Generator generator_;  // Keeps another profile from taking this one's address.
  const Profile* profile_;
  std::string words_;
  Modifiers modifiers_;
  Form form_;
};

// One installed function. A search may reach a record at any time, so records are used again but
// not freed before their cache, and only a thread that has a share reads more than the count.
struct CodeRecord {
  explicit CodeRecord(Cache& cache) : owner(cache) {}

  bool TryShare() {
    uint32_t count = shares.load(std::memory_order_relaxed);
    while (count != 0 && !shares.compare_exchange_weak(count, count + 1, std::memory_order_acquire,
                                                       std::memory_order_relaxed)) {
    }
    return count != 0;
  }

  // Gives the cache a share until it closes. Nothing says when a freed callback has left its stub.
  void Pin() {
    if (!is_pinned.load(std::memory_order_relaxed) && !is_pinned.exchange(true)) ++shares;
  }

  std::atomic<uint32_t> shares = 0;  // The table has one. Zero while the record is not in use.
  uint32_t hash = 0;
  uintptr_t entry = 0;
  std::optional<StoredKey> key;

  std::atomic<bool> is_pinned = false;
  Cache& owner;
  Room room;
  std::span<const uint8_t> code;
  std::vector<Safepoint> safepoints;
  FrameMap frame;
  std::unique_ptr<GdbSymbol> gdb_symbol;
  CodeRecord* next = nullptr;  // Among the spare records, or the batches of callbacks.
};

}  // namespace gangway::jit_internal
