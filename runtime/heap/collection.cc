#include "collection.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "failures.h"

namespace gangway::host {

void Collection::Run(const Pause& pause) {
  for (Thread* thread : pause.threads()) thread->allocation_buffer() = {};
  space_.BeginEpoch();
  // No object is left waiting between two roots, when the runtime may ask what is an object.
  pause.VisitRoots([this](Object*& root) {
    root = Evacuate(root);
    ScanAll();
  });
  pause.VisitWeakRoots([this](Object*& root) {
    const Header& header = Header::Of(root);
    if (header.epoch != space_.epoch()) root = header.copy() ? &header.copy()->object : nullptr;
  });
  space_.Sweep();
}

Object* Collection::Evacuate(Object* object) {
  Header& header = Header::Of(object);
  const bool is_waiting = (header.type & (Header::kMoved | Header::kWaiting)) == Header::kWaiting;
  if (header.epoch == space_.epoch() || is_waiting) return object;
  if (space_.poisons() && header.epoch != space_.epoch() - 1) {
    Fatal("the collector was given a stale reference, or something that is no object");
  }
  if (Header* copy = header.copy()) return &copy->object;
  if (monitors_) monitors_->ReleaseIfOrphaned(object);
  if (Header* copy = header.pins == 0 ? Copy(header) : nullptr) return &copy->object;
  Stay(header);
  return object;
}

Header* Collection::Copy(Header& header) {
  const size_t size = header.size();
  std::byte* room = Bump(buffer_, size);
  if (!room) {
    if (Space::BlockSizeFor(size) >= refused_block_size_) return nullptr;
    room = space_.Take(buffer_, size);
  }
  if (!room) {
    refused_block_size_ = Space::BlockSizeFor(size);
    return nullptr;
  }
  auto* const copy = static_cast<Header*>(std::memcpy(room, header.bytes(), size));
  copy->epoch = space_.epoch();
  header.type = reinterpret_cast<uintptr_t>(copy) + Header::kMoved;
  std::memcpy(header.bytes(), &moved_, sizeof(void*));
  moved_ = &header;
  return copy;
}

void Collection::Stay(Header& header) {
  Block& block = *space_.BlockOf(&header);
  block.has_stayers = true;
  if (block.first_waiting == Block::kNoObject) {
    block.next_with_waiting = std::exchange(with_waiting_, &block);
  }
  const auto offset = static_cast<uint32_t>(header.bytes() - block.memory.get());
  header.epoch = std::exchange(block.first_waiting, offset);
  header.type |= Header::kWaiting;
}

Header* Collection::NextToScan() {
  if (Header* old = moved_) {
    std::memcpy(&moved_, old->bytes(), sizeof(void*));
    return old->copy();
  }
  Block* const block = with_waiting_;
  if (!block) return nullptr;
  auto* const stayer = reinterpret_cast<Header*>(block->memory.get() + block->first_waiting);
  block->first_waiting = std::exchange(stayer->epoch, space_.epoch());
  stayer->type &= ~Header::kWaiting;
  if (block->first_waiting == Block::kNoObject) with_waiting_ = block->next_with_waiting;
  return stayer;
}

void Collection::ScanAll() {
  auto update = [this](Object*& slot) {
    if (slot) slot = Evacuate(slot);
  };
  while (Header* header = NextToScan()) {
    const Class& type = header->object_class();
    for (const uint32_t offset : type.reference_offsets) {
      update(*reinterpret_cast<Object**>(header->data() + offset));
    }
    if (type.element_type == Type::kReference) {
      std::for_each_n(reinterpret_cast<Object**>(header->data()), header->length, update);
    }
  }
}

}  // namespace gangway::host
