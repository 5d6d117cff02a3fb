// The default heap's memory: objects are bumped out of blocks.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <map>
#include <memory>

#include <gangway/host/heap.h>
#include <gangway/host/thread.h>

namespace gangway::host {

struct alignas(8) Header {
  // Low bits of `type`, during a collection.
  static constexpr uintptr_t kMoved = 1;    // The rest is the object's new address.
  static constexpr uintptr_t kWaiting = 2;  // It stays, unscanned, and `epoch` is a link.

  static Header& Of(const Object* object) {
    return *reinterpret_cast<Header*>(const_cast<Object*>(object));
  }
  static uint64_t SizeFor(const Class& type, int32_t length) {
    const uint64_t data = type.fields_size + uint64_t{type.element_size} * length;
    return sizeof(Header) + (data + 7) / 8 * 8;
  }

  const Class& object_class() const { return *reinterpret_cast<const Class*>(type); }
  Header* copy() const {
    return type & kMoved ? reinterpret_cast<Header*>(type - kMoved) : nullptr;
  }
  size_t size() const { return SizeFor(object_class(), length); }
  std::byte* bytes() { return reinterpret_cast<std::byte*>(this); }
  std::byte* data() { return bytes() + sizeof(Header); }

  Object object;
  std::atomic<uint32_t> pins;
  uintptr_t type;
  int32_t length;
  uint32_t epoch;  // Of the last collection that it was made after or survived.
};
static_assert(offsetof(Header, type) == DefaultHeap::kClassOffset);

struct Block {
  static constexpr uint32_t kNoObject = UINT32_MAX;
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<std::byte, Free> memory;
  size_t size;
  uint32_t epoch;  // As an object's.

  // Of the collection under way.
  bool has_stayers = false;
  uint32_t first_waiting = kNoObject;  // An offset.
  Block* next_with_waiting = nullptr;
};

inline std::byte* Bump(AllocationBuffer& buffer, uint64_t size) {
  if (size > static_cast<size_t>(buffer.end - buffer.next)) return nullptr;
  std::byte* const memory = buffer.next;
  buffer.next += size;
  return memory;
}

// The heap's lock guards it. Nothing here throws.
class Space {
 public:
  static constexpr size_t kBlockSize = 32 << 10;
  static constexpr size_t kLargeObject = kBlockSize / 8;  // Anything larger has a block of its own.
  static size_t BlockSizeFor(size_t size) { return size > kLargeObject ? size : kBlockSize; }

  explicit Space(bool poisons) : poisons_(poisons) {}

  bool poisons() const { return poisons_; }
  uint32_t epoch() const { return epoch_; }
  size_t bytes_in_use() const { return in_use_; }

  // Zeroed room for one object, from the buffer or a new block. Null if the system has no memory.
  std::byte* Take(AllocationBuffer& buffer, size_t size);

  Object* MakeObject(std::byte* room, const Class& type, int32_t length) const {
    auto* const header = reinterpret_cast<Header*>(room);
    header->type = reinterpret_cast<uintptr_t>(&type);
    header->length = length;
    header->epoch = epoch_;
    return &header->object;
  }

  // The block in which a header at this address would lie, if there is one.
  Block* BlockOf(const void* address);

  // Between these, the blocks that were there before are old. Sweep frees those with no stayers.
  void BeginEpoch();
  void Sweep();

 private:
  using Blocks = std::map<uintptr_t, Block>;  // By address.

  std::byte* NewBlock(size_t size);
  std::byte* ReuseBlock();
  void PoisonTheDead(const Block& block) const;
  void Quarantine(Block block);

  const bool poisons_;
  uint32_t epoch_ = 0x6f626a00;  // Changes only in a pause. It starts at a value that is rare.
  std::atomic<size_t> in_use_ = 0;
  Blocks blocks_;
  Blocks spare_;  // Empty ones, which the system would take back and then fault in afresh.
  std::list<Block> quarantine_;
  size_t quarantined_bytes_ = 0;
};

}  // namespace gangway::host
