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

  bool is_binder() const { return static_cast<char>(head_) == kBinder; }
  const Generator& generator() const { return generator_; }
  uint32_t hash() const { return hash_; }

 private:
  friend class StoredKey;
  static constexpr char kBinder = '?';

  Key(const Generator& generator, const Modifiers& modifiers, char result,
      std::span<const Type> parameters)
      : generator_(generator),
        profile_(&generator.profile()),
        head_(result | static_cast<int>(modifiers.kind) << 8 | modifiers.is_static << 10 |
              modifiers.is_synchronized << 11 | modifiers.captures_errno << 12),
        parameters_(reinterpret_cast<const char*>(parameters.data()), parameters.size()) {
    auto hash = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(profile_)) ^ head_ << 16;
    for (const char type : parameters_) hash = hash * 33 + type;
    constexpr uint32_t kNeverZero = 1U << 31;  // For StubTable.
    hash_ = (hash * uint64_t{0x9e3779b97f4a7c15}) >> 32 | kNeverZero;
  }

  const Generator& generator_;
  const Profile* profile_;  // Copies of a generator share it.
  uint32_t head_;
  std::string_view parameters_;
  uint32_t hash_;
};

class StoredKey {
 public:
  explicit StoredKey(const Key& key)
      : generator_(key.generator_),
        profile_(key.profile_),
        head_(key.head_),
        parameters_(key.parameters_) {}

  bool Matches(const Key& key) const {
    return profile_ == key.profile_ && head_ == key.head_ && parameters_ == key.parameters_;
  }

 private:
  Generator generator_;  // Keeps another profile from taking this one's address.
  const Profile* profile_;
  uint32_t head_;
  std::string parameters_;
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

  std::atomic<uint32_t> shares = 0;  // The table has one. Zero while the record is not in use.
  uint32_t hash = 0;
  uintptr_t entry = 0;
  std::optional<StoredKey> key;

  Cache& owner;
  Room room;
  std::span<const uint8_t> code;
  std::vector<Safepoint> safepoints;
  FrameMap frame;
  std::unique_ptr<GdbSymbol> gdb_symbol;
  CodeRecord* next_spare = nullptr;
};

}  // namespace gangway::jit_internal
