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
    const Signature& signature = shape.signature();
    return {generator, shape.modifiers(), static_cast<char>(signature.result()),
            signature.parameters()};
  }
  // A binder keeps every argument register, whatever the signature.
  static Key OfBinder(const Generator& generator, const Shape& shape) {
    return {generator, shape.modifiers(), kBinder, {}};
  }

  static Key OfCStub(const Generator& generator, const CShape& shape) {
    return {generator, shape.modifiers(), kCStub, {}, &shape};
  }
  static Key OfCBinder(const Generator& generator, const CShape& shape) {
    return {generator, shape.modifiers(), kCBinder, {}};
  }

  const Generator& generator() const { return generator_; }
  uint32_t hash() const { return hash_; }

 private:
  friend class StoredKey;
  // In the place of a result's type.
  static constexpr char kBinder = '?';
  static constexpr char kCStub = '(';
  static constexpr char kCBinder = '!';

  Key(const Generator& generator, const Modifiers& modifiers, char result,
      std::span<const Type> parameters, const CShape* c_shape = nullptr)
      : generator_(generator),
        profile_(&generator.profile()),
        head_(result | static_cast<int>(modifiers.kind) << 8 | modifiers.is_static << 10 |
              modifiers.is_synchronized << 11 | modifiers.captures_errno << 12 |
              modifiers.is_upcall << 13),
        parameters_(reinterpret_cast<const char*>(parameters.data()), parameters.size()),
        c_shape_(c_shape) {
    auto hash = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(profile_)) ^ head_ << 16;
    for (const char type : parameters_) hash = hash * 33 + type;
    if (c_shape) hash ^= static_cast<uint32_t>(c_shape->hash());
    constexpr uint32_t kNeverZero = 1U << 31;  // For StubTable.
    hash_ = (hash * uint64_t{0x9e3779b97f4a7c15}) >> 32 | kNeverZero;
  }

  const Generator& generator_;
  const Profile* profile_;  // Copies of a generator share it.
  uint32_t head_;
  std::string_view parameters_;
  const CShape* c_shape_;  // Of a C stub, and otherwise null.
  uint32_t hash_;
};

class StoredKey {
 public:
  explicit StoredKey(const Key& key)
      : generator_(key.generator_),
        profile_(key.profile_),
        head_(key.head_),
        parameters_(key.parameters_) {
    if (key.c_shape_) c_shape_ = *key.c_shape_;
  }

  bool Matches(const Key& key) const {
    return profile_ == key.profile_ && head_ == key.head_ && parameters_ == key.parameters_ &&
           (!c_shape_ || *c_shape_ == *key.c_shape_);
  }

  // Null unless it is an upcall stub's.
  const Modifiers* upcall_modifiers() const {
    return c_shape_ && c_shape_->modifiers().is_upcall ? &c_shape_->modifiers() : nullptr;
  }

 private:
  Generator generator_;  // Keeps another profile from taking this one's address.
  const Profile* profile_;
  uint32_t head_;
  std::string parameters_;
  std::optional<CShape> c_shape_;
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
