// A mostly-copying collector: objects are bumped out of blocks, and a collection copies the live
// ones to new blocks. A block with a pinned object in it stays.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <vector>

#include <gangway/trace.h>

#include "host_runtime.h"

namespace gangway::host {
namespace {

constexpr size_t kBlockSize = 32 << 10;
constexpr size_t kLargeObject = kBlockSize / 8;  // Anything larger has a block of its own.
constexpr size_t kQuarantine = 4 << 20;          // Poisoned bytes whose addresses are not reused.
constexpr int kPoison = 0xdb;

struct alignas(8) Header {
  Object object;
  std::atomic<uint32_t> pins;
  uintptr_t type;  // The class or, with the low bit set, the object's new address.
  int32_t length;
  uint32_t epoch;  // Of the last collection that it was made after or survived.
};
static_assert(offsetof(Header, type) == DefaultHeap::kClassOffset);

Header& HeaderOf(const Object* object) {
  return *reinterpret_cast<Header*>(const_cast<Object*>(object));
}

const Class& TypeOf(const Header& header) { return *reinterpret_cast<const Class*>(header.type); }
std::byte* BytesOf(Header* header) { return reinterpret_cast<std::byte*>(header); }

Object* ForwardingOf(const Header& header) {
  return header.type & 1 ? reinterpret_cast<Object*>(header.type - 1) : nullptr;
}

uint64_t ObjectSize(const Class& type, int32_t length) {
  const uint64_t data = type.fields_size + uint64_t{type.element_size} * length;
  return sizeof(Header) + (data + 7) / 8 * 8;
}

struct Block {
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  std::byte* begin() const { return memory.get(); }
  std::byte* end() const { return memory.get() + size; }

  std::unique_ptr<std::byte, Free> memory;
  size_t size;
};

std::byte* Bump(AllocationBuffer& buffer, uint64_t size) {
  if (size > static_cast<size_t>(buffer.end - buffer.next)) return nullptr;
  return std::exchange(buffer.next, buffer.next + size);
}

class CopyingHeap final : public DefaultHeap {
 public:
  explicit CopyingHeap(const DefaultHeapOptions& options)
      : options_(options), next_collection_(options.collect_after) {}

  Object* Allocate(Thread& thread, const Class& type, int32_t length) override {
    const uint64_t size = ObjectSize(type, length);
    std::byte* memory = Bump(thread.allocation_buffer(), size);
    if (!memory && size <= options_.limit) memory = AllocateSlowly(thread, size);
    if (!memory) return nullptr;
    auto* header = reinterpret_cast<Header*>(memory);
    header->type = reinterpret_cast<uintptr_t>(&type);
    header->length = length;
    header->epoch = epoch_;
    return &header->object;
  }

  Status Collect(Thread& thread) override { return CollectUnlessDone(thread, std::nullopt); }

  const Class& ClassOf(const Object* object) const override { return TypeOf(HeaderOf(object)); }
  int32_t Length(const Object* object) const override { return HeaderOf(object).length; }
  std::byte* Data(Object* object) const override { return BytesOf(&HeaderOf(object) + 1); }
  std::optional<int32_t> class_offset() const override { return kClassOffset; }

  void Pin(Object* object) override {
    HeaderOf(object).pins.fetch_add(1, std::memory_order_relaxed);
  }

  // A release with no pin to match must not pin the object for ever.
  void Unpin(Object* object) override {
    std::atomic<uint32_t>& pins = HeaderOf(object).pins;
    uint32_t count = pins.load(std::memory_order_relaxed);
    while (count != 0 && !pins.compare_exchange_weak(count, count - 1, std::memory_order_relaxed)) {
    }
  }

  uint64_t collections() const override { return collections_; }
  size_t bytes_in_use() const override { return in_use_; }

  bool IsObject(const void* address) const override {
    const auto at = reinterpret_cast<uintptr_t>(address);
    const std::lock_guard lock(mutex_);
    const bool is_inside =
        at % 8 == 0 && std::ranges::any_of(blocks_, [&](const Block& block) {
          return at - reinterpret_cast<uintptr_t>(block.begin()) <= block.size - sizeof(Header);
        });
    return is_inside && static_cast<const Header*>(address)->epoch == epoch_;
  }

 private:
  static size_t BlockSizeFor(size_t size) { return size > kLargeObject ? size : kBlockSize; }

  std::byte* AllocateSlowly(Thread& thread, size_t size) {
    const uint64_t needed = BlockSizeFor(size);
    if (thread.may_suspend() &&
        in_use_ + needed > std::min(options_.limit, next_collection_.load())) {
      if (const Status collected = CollectUnlessDone(thread, collections_); !collected) {
        std::fprintf(stderr, "gangway: cannot collect: %s\n", collected.error().message.c_str());
        next_collection_ = in_use_ + options_.collect_after;
      }
    }
    const std::lock_guard lock(mutex_);
    // A thread that may not collect is making a small exception, and can pass the limit.
    const size_t slack = thread.may_suspend() ? 0 : 32 * kBlockSize;
    if (in_use_ + needed > slack && in_use_ + needed - slack > options_.limit) return nullptr;
    return Take(thread.allocation_buffer(), size);
  }

  // Null if the system has no memory.
  std::byte* Take(AllocationBuffer& buffer, size_t size) {
    if (std::byte* memory = Bump(buffer, size)) return memory;
    const size_t block_size = BlockSizeFor(size);
    auto* memory = static_cast<std::byte*>(std::calloc(block_size, 1));
    if (!memory) return nullptr;
    blocks_.push_back({std::unique_ptr<std::byte, Block::Free>(memory), block_size});
    in_use_ += block_size;
    if (size <= kLargeObject) buffer = {memory + size, memory + block_size};
    return memory;
  }

  // Of several threads that fill the heap at once, only the first collects.
  Status CollectUnlessDone(Thread& thread, std::optional<uint64_t> collections_seen) {
    const Result<Pause> pause = thread.runtime().SuspendAll(thread, "collect");
    if (!pause) return pause.error();
    if (collections_seen && *collections_seen != collections_) return {};
    const ScopedTrace trace("Collect");
    const std::lock_guard lock(mutex_);
    for (Thread* paused : pause->threads()) paused->allocation_buffer() = {};
    std::vector<Block> old_blocks = std::exchange(blocks_, {});
    in_use_ = 0;
    ++epoch_;
    copy_buffer_ = {};

    pause->VisitRoots([this](Object*& root) { root = Evacuate(root); });
    ScanAll();
    pause->VisitWeakRoots([this](Object*& root) {
      if (HeaderOf(root).epoch != epoch_) root = ForwardingOf(HeaderOf(root));
    });
    Sweep(old_blocks);

    next_collection_ = in_use_ + std::max(options_.collect_after, in_use_.load());
    ++collections_;
    trace.Annotate([&](TraceAnnotations& a) { a.Add("bytes in use", in_use_.load()); });
    return {};
  }

  Object* Evacuate(Object* object) {
    Header& header = HeaderOf(object);
    if (header.epoch == epoch_) return object;
    if (options_.poison && header.epoch != epoch_ - 1) {
      Fatal("the collector was given a stale reference, or something that is no object");
    }
    if (Object* moved = ForwardingOf(header)) return moved;
    const size_t size = ObjectSize(TypeOf(header), header.length);
    // An object that there is no memory to copy stays, as a pinned one does.
    std::byte* copy = header.pins == 0 ? Take(copy_buffer_, size) : nullptr;
    Header* survivor = &header;
    if (copy) {
      survivor = static_cast<Header*>(std::memcpy(copy, &header, size));
      header.type = reinterpret_cast<uintptr_t>(copy) + 1;
    } else {
      stayers_.push_back(&header);
    }
    survivor->epoch = epoch_;
    unscanned_.push_back(survivor);
    return &survivor->object;
  }

  void ScanAll() {
    auto update = [this](Object*& slot) {
      if (slot) slot = Evacuate(slot);
    };
    while (!unscanned_.empty()) {
      Header* header = unscanned_.back();
      unscanned_.pop_back();
      const Class& type = TypeOf(*header);
      std::byte* data = BytesOf(header + 1);
      for (const uint32_t offset : type.reference_offsets) {
        update(*reinterpret_cast<Object**>(data + offset));
      }
      if (type.element_type == Type::kReference) {
        std::for_each_n(reinterpret_cast<Object**>(data), header->length, update);
      }
    }
  }

  void Sweep(std::vector<Block>& old_blocks) {
    std::ranges::sort(stayers_);
    for (Block& block : old_blocks) {
      const std::span stayers(std::ranges::lower_bound(stayers_, block.begin(), {}, BytesOf),
                              std::ranges::lower_bound(stayers_, block.end(), {}, BytesOf));
      if (options_.poison) PoisonAround(block, stayers);
      if (!stayers.empty()) {
        in_use_ += block.size;
        blocks_.push_back(std::move(block));
      } else if (options_.poison) {
        Quarantine(std::move(block));
      }
    }
    stayers_.clear();
  }

  static void PoisonAround(const Block& block, std::span<Header*> stayers) {
    std::byte* from = block.begin();
    for (Header* stayer : stayers) {
      std::memset(from, kPoison, BytesOf(stayer) - from);
      from = BytesOf(stayer) + ObjectSize(TypeOf(*stayer), stayer->length);
    }
    std::memset(from, kPoison, block.end() - from);
  }

  void Quarantine(Block block) {
    while (quarantined_bytes_ > kQuarantine) {
      quarantined_bytes_ -= quarantine_.front().size;
      quarantine_.pop_front();
    }
    quarantined_bytes_ += block.size;
    quarantine_.push_back(std::move(block));
  }

  const DefaultHeapOptions options_;
  uint32_t epoch_ = 0x6f626a00;  // Changes only in a pause. It starts at a value that is rare.
  std::atomic<uint64_t> collections_ = 0;
  std::atomic<size_t> in_use_ = 0;
  std::atomic<size_t> next_collection_;

  mutable std::mutex mutex_;  // Its holder never suspends.
  std::vector<Block> blocks_;
  std::deque<Block> quarantine_;
  size_t quarantined_bytes_ = 0;

  // Of the collection under way.
  AllocationBuffer copy_buffer_;
  std::vector<Header*> unscanned_;
  std::vector<Header*> stayers_;
};

}  // namespace

std::unique_ptr<DefaultHeap> DefaultHeap::Create(const DefaultHeapOptions& options) {
  return std::make_unique<CopyingHeap>(options);
}

}  // namespace gangway::host
