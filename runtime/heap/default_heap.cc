// The default heap: allocating, and deciding when to collect.
#include <algorithm>
#include <mutex>

#include <gangway/trace.h>

#include "collection.h"
#include "heap_view.h"
#include "host_runtime.h"
#include "process/fork.h"
#include "space.h"
#include "this_thread.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

// A thread that may not collect is making a small exception, and can pass the limit by this much.
constexpr uint64_t kSlack = 32 * Space::kBlockSize;

class CopyingHeap final : public DefaultHeap {
 public:
  explicit CopyingHeap(const DefaultHeapOptions& options)
      : options_(options), next_collection_(options.collect_after), space_(options.poison) {}

  Object* Allocate(Thread& thread, const Class& type, int32_t length) override {
    const uint64_t size = Header::SizeFor(type, length);
    std::byte* memory = Bump(thread.allocation_buffer(), size);
    if (!memory && size <= options_.limit) memory = AllocateSlowly(HostThread::From(thread), size);
    return memory ? space_.MakeObject(memory, type, length) : nullptr;
  }

  Status Collect(Thread& thread) override {
    const Result<Pause> pause = thread.runtime().SuspendAll(thread, "collect");
    if (!pause) return ErrorIfNoMemory([&]() -> Status { return pause.error(); });
    CollectIn(*pause, HostThread::From(thread));
    return {};
  }

  const Class& ClassOf(const Object* object) const override {
    return Header::Of(object).object_class();
  }
  int32_t Length(const Object* object) const override { return Header::Of(object).length; }
  std::byte* Data(Object* object) const override { return Header::Of(object).data(); }
  std::optional<int32_t> class_offset() const override { return kClassOffset; }

  void Pin(Object* object) override {
    Header::Of(object).pins.fetch_add(1, std::memory_order_relaxed);
  }

  // A release with no pin to match must not pin the object for ever.
  void Unpin(Object* object) override {
    std::atomic<uint32_t>& pins = Header::Of(object).pins;
    uint32_t count = pins.load(std::memory_order_relaxed);
    while (count != 0 && !pins.compare_exchange_weak(count, count - 1, std::memory_order_relaxed)) {
    }
  }

  const Space& space() const { return space_; }
  uint64_t collections() const override { return collections_; }
  size_t bytes_in_use() const override { return space_.bytes_in_use(); }

  bool IsObject(const void* address) const override {
    const std::lock_guard lock(mutex_);
    return HasEpoch(address, space_.epoch());
  }

  bool MayBeObject(const void* address) const override {
    if (!collector_ || collector_ != Thread::Current()) return IsObject(address);
    return HasEpoch(address, space_.epoch() - 1) || HasEpoch(address, space_.epoch());
  }

 private:
  bool HasEpoch(const void* address, uint32_t epoch) const {
    return space_.BlockOf(address) && static_cast<const Header*>(address)->epoch == epoch;
  }

  // Of the threads that fill the heap at once, the first collects, and the rest wait for it with no
  // pause of their own. But others may take the room that it made, so an allocation fails only if
  // it does not fit inside its own thread's pause.
  std::byte* AllocateSlowly(HostThread& thread, size_t size) {
    if (!thread.may_suspend()) return Take(thread, size, kSlack);
    const uint32_t seen = attempts_;
    if (space_.bytes_in_use() + uint64_t{Space::BlockSizeFor(size)} <= next_collection_) {
      if (std::byte* memory = Take(thread, size)) return memory;
    }
    auto is_done = [this, seen] { return attempts_ != seen; };
    if (const ThreadList::Turn turn(thread.host().threads, thread, is_done); turn) {
      return CollectAndTake(thread, size);
    }
    std::byte* const memory = Take(thread, size);
    return memory ? memory : CollectAndTake(thread, size);
  }

  std::byte* CollectAndTake(HostThread& thread, size_t size) {
    const Result<Pause> pause = thread.runtime().SuspendAll(thread, "collect");
    if (pause) {
      CollectIn(*pause, thread);
    } else {
      next_collection_ = uint64_t{space_.bytes_in_use()} + options_.collect_after;
      ++attempts_;
      IfMemoryAllows([&] { thread.host().Warn("cannot collect: " + pause.error().message); });
    }
    return Take(thread, size);
  }

  std::byte* Take(Thread& thread, size_t size, uint64_t slack = 0) {
    const std::lock_guard lock(mutex_);
    const uint64_t wanted = space_.bytes_in_use() + uint64_t{Space::BlockSizeFor(size)};
    if (wanted > slack && wanted - slack > options_.limit) return nullptr;
    return space_.Take(thread.allocation_buffer(), size);
  }

  void CollectIn(const Pause& pause, HostThread& thread) {
    const os::NoCancellation no_cancellation;
    const ScopedTrace trace("Collect");
    HostRuntime& runtime = thread.host();
    const bool has_orphans = runtime.monitors.orphan_count() != 0;
    {
      const std::lock_guard lock(mutex_);
      collector_ = &thread;
      Collection(space_, has_orphans ? &runtime.monitors : nullptr).Run(pause);
      collector_ = nullptr;
    }
    if (has_orphans) runtime.threads.ReuseOrphanedIds();

    // Every other thread is about to take a block, however little it allocates.
    const uint64_t live = space_.bytes_in_use();
    next_collection_ = live + std::max<uint64_t>(options_.collect_after, live) +
                       (pause.threads().size() - 1) * uint64_t{Space::kBlockSize};
    ++collections_;
    ++attempts_;
    trace.Annotate([&](TraceAnnotations& a) { a.Add("bytes in use", live); });
  }

  const DefaultHeapOptions options_;
  std::atomic<uint64_t> collections_ = 0;
  std::atomic<uint32_t> attempts_ = 0;  // Collections, and those whose pause failed.
  std::atomic<uint64_t> next_collection_;
  std::atomic<const Thread*> collector_ = nullptr;

  mutable ForkSafeMutex mutex_{ForkSafeMutex::kHeap};  // Its holder never suspends.
  mutable Space space_;
};

}  // namespace

const Space* SpaceOf(const Heap& heap) {
  const auto* const copying = dynamic_cast<const CopyingHeap*>(&heap);
  return copying ? &copying->space() : nullptr;
}

std::unique_ptr<DefaultHeap> DefaultHeap::Create(const DefaultHeapOptions& options) {
  return std::make_unique<CopyingHeap>(options);
}

}  // namespace gangway::host
