#pragma once

#include <cstddef>

namespace gangway::os {

// Zeroed memory that costs only the pages that are touched.
class LazyPages {
 public:
  explicit LazyPages(size_t size);
  LazyPages(const LazyPages&) = delete;
  LazyPages& operator=(const LazyPages&) = delete;
  ~LazyPages() { Free(); }

  // Null if there was no room, or after Free.
  char* data() const { return data_; }

  // Gives the pages back, and leaves their addresses safe to write.
  void Discard();
  void Free();

 private:
  char* data_ = nullptr;
  const size_t size_;
};

}  // namespace gangway::os
