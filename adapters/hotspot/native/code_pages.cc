#include "code_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "align.h"
#include "errors.h"

namespace gangway::hotspot {
Result<CodePages> CodePages::Holding(const std::vector<CodeBlob>& blobs) {
  constexpr size_t kEntryAlignment = 16;
  CodePages code;
  size_t size = 0;
  for (const CodeBlob& blob : blobs) {
    code.offsets_.push_back(size);
    size += AlignUp(blob.code.size(), kEntryAlignment);
  }
  if (size == 0) return code;

  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return ErrnoError("no executable memory", errno);
  code.pages_.reset(static_cast<uint8_t*>(pages), [size](uint8_t* start) { munmap(start, size); });
  for (size_t i = 0; i < blobs.size(); ++i) {
    std::ranges::copy(blobs[i].code, code.pages_.get() + code.offsets_[i]);
  }
  if (mprotect(pages, size, PROT_READ | PROT_EXEC) != 0)
    return ErrnoError("no executable memory", errno);
  return code;
}

}  // namespace gangway::hotspot
