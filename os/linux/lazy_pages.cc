#include "lazy_pages.h"

#include <sys/mman.h>

#include <utility>

namespace gangway::os {

LazyPages::LazyPages(size_t size) : size_(size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages != MAP_FAILED) data_ = static_cast<char*>(pages);
}

void LazyPages::Discard() {
  if (data_ != nullptr) madvise(data_, size_, MADV_DONTNEED);
}

void LazyPages::Free() {
  if (data_ != nullptr) munmap(std::exchange(data_, nullptr), size_);
}

}  // namespace gangway::os
