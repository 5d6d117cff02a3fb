#pragma once

#include <gangway/host/heap.h>

#include "space.h"

namespace gangway::host {

// Null unless it came from DefaultHeap::Create, so that its objects start with a Header.
const Space* SpaceOf(const Heap& heap);

// A heap as the runtime's own code uses it. The default heap's objects are read with no call.
class HeapView {
 public:
  explicit HeapView(Heap& heap) : heap_(heap), space_(SpaceOf(heap)) {}
  operator Heap&() const { return heap_; }  // NOLINT(google-explicit-constructor)

  bool has_headers() const { return space_ != nullptr; }

  const Class& ClassOf(const Object* object) const {
    if (!space_) [[unlikely]] {
      return heap_.ClassOf(object);
    }
    return Header::Of(object).object_class();
  }
  int32_t Length(const Object* object) const {
    if (!space_) [[unlikely]] {
      return heap_.Length(object);
    }
    return Header::Of(object).length;
  }
  std::byte* Data(Object* object) const {
    if (!space_) [[unlikely]] {
      return heap_.Data(object);
    }
    return Header::Of(object).data();
  }

  // Null unless the buffer is of the default heap, and has room.
  Object* AllocateIn(AllocationBuffer& buffer, const Class& type, int32_t length) const {
    std::byte* const memory = space_ ? Bump(buffer, Header::SizeFor(type, length)) : nullptr;
    return memory ? space_->MakeObject(memory, type, length) : nullptr;
  }
  void Pin(Object* object) const { heap_.Pin(object); }
  void Unpin(Object* object) const { heap_.Unpin(object); }
  Object* LoadReference(Object* holder, size_t offset) const {
    return heap_.LoadReference(holder, offset);
  }
  void StoreReference(Object* holder, size_t offset, Object* value) const {
    heap_.StoreReference(holder, offset, value);
  }

 private:
  Heap& heap_;
  const Space* const space_;
};

}  // namespace gangway::host
