#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <gangway/code_cache.h>

#include "code_space.h"
#include "gdb_symbol.h"

namespace gangway::jit_internal {

// What a stub or a binder is found by.
struct Key {
  struct Head {
    friend bool operator==(const Head&, const Head&) = default;

    uint64_t generator = 0;
    Modifiers modifiers;
    Form form = Form::kMethod;
    bool has_vectors = false;
  };

  static Key OfStub(const Generator& generator, const Shape& shape) {
    return Of(generator, shape, shape.type_words(), shape.type_hash());
  }
  // A binder keeps every argument register, so little of the signature matters to it.
  static Key OfBinder(const Generator& generator, const Shape& shape) {
    return Of(generator, shape, {}, 0);
  }

  bool is_binder() const { return words.empty(); }

  friend bool operator==(const Key&, const Key&) = default;

  uint32_t hash = 0;
  Head head;
  std::string_view words;

 private:
  static Key Of(const Generator& generator, const Shape& shape, std::string_view words,
                uint64_t hash) {
    const Modifiers& modifiers = shape.modifiers();
    hash ^= static_cast<uint32_t>(modifiers.kind) << 24 | uint32_t{modifiers.is_static} << 26;
    hash = (hash + generator.id()) * uint64_t{0x9e3779b97f4a7c15};
    return {static_cast<uint32_t>(hash >> 32),
            {generator.id(), modifiers, shape.form(), shape.has_vectors()},
            words};
  }
};

// One installed function. It lies at the start of the function's data and owns nothing on the heap
// but a name for gdb, so the cache's limit bounds it and Trim gives its pages back.
struct CodeRecord {
  enum class Role : uint8_t {
    kOwn,          // A user's function, which goes with its last share.
    kStub,         // Or a binder. Its safepoints follow the record, and then its key's words.
    kTrampolines,  // A batch, whose CallbackSlots follow the record.
  };

  // Among the `shares`: it is on the cache's list of what may have none.
  static constexpr uint32_t kListed = uint32_t{1} << 31;

  CodeRecord(Cache& cache, const Room& room, std::span<const uint8_t> code)
      : owner(cache), room(room), code(code) {}

  template <typename T>
  T* following() const {
    return reinterpret_cast<T*>(const_cast<CodeRecord*>(this) + 1);
  }
  std::span<Safepoint> safepoints() const { return {following<Safepoint>(), safepoint_count}; }
  char* words() const { return following<char>() + safepoints().size_bytes(); }
  Key key() const { return {hash, head, {words(), words_size}}; }

  std::atomic<uint32_t> shares = 1;
  uint32_t hash = 0;
  std::atomic<CodeRecord*> next_in_bucket = nullptr;
  Key::Head head;
  uint32_t words_size = 0;
  uint32_t safepoint_count = 0;
  Role role = Role::kOwn;
  bool is_pinned = false;  // See Cache::Pin.
  FrameMap frame;
  Cache& owner;
  const Room room;
  const std::span<const uint8_t> code;
  std::unique_ptr<GdbSymbol> gdb_symbol;
  CodeRecord* next_listed = nullptr;
};

}  // namespace gangway::jit_internal
