#include "pages.h"

#include <utility>

#include "windows/win32.h"

namespace gangway::os {

LazyPages::LazyPages(size_t size)
    : data_(static_cast<char*>(
          VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE))),
      size_(size) {}

void LazyPages::Discard() {
  if (data_ != nullptr) VirtualAlloc(data_, size_, MEM_RESET, PAGE_READWRITE);
}

void LazyPages::Free() {
  if (data_ != nullptr) VirtualFree(std::exchange(data_, nullptr), 0, MEM_RELEASE);
}

}  // namespace gangway::os
