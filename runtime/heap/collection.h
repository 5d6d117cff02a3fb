#pragma once

#include <gangway/host/runtime.h>

#include "space.h"
#include "threads/monitors.h"

namespace gangway::host {

// One mostly-copying collection. It copies each live object to a new block, except that an object
// *stays*, and its block with it, if it is pinned or there is no memory for a copy. It needs no
// other memory, so it cannot fail: the objects that wait to be scanned are linked through the heap.
class Collection {
 public:
  // With `monitors`, it also frees those of orphaned owners.
  Collection(Space& space, const Monitors* monitors) : space_(space), monitors_(monitors) {}

  void Run(const Pause& pause);

 private:
  Object* Evacuate(Object* object);
  Header* Copy(Header& header);
  void Stay(Header& header);
  Header* NextToScan();
  void ScanAll();

  Space& space_;
  const Monitors* const monitors_;
  AllocationBuffer buffer_;
  size_t refused_block_size_ = SIZE_MAX;  // The smallest that the system had no memory for.
  Header* moved_ = nullptr;               // Old copies, each of which begins with the next.
  Block* with_waiting_ = nullptr;
};

}  // namespace gangway::host
