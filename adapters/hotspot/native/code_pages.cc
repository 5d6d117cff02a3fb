#include "code_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace gangway::hotspot {
namespace {

constexpr size_t kEntryAlignment = 16;

Error NoExecutableMemory() {
  return {"no executable memory: " + std::generic_category().message(errno), ErrorCode::kSystem};
}

}  // namespace

Result<CodePages> CodePages::Holding(const std::vector<CodeBlob>& blobs) {
  CodePages code;
  size_t size = 0;
  for (const CodeBlob& blob : blobs) {
    code.offsets_.push_back(size);
    size += (blob.code.size() + kEntryAlignment - 1) / kEntryAlignment * kEntryAlignment;
  }
  if (size == 0) return code;

  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return NoExecutableMemory();
  code.pages_.reset(static_cast<uint8_t*>(pages), [size](uint8_t* start) { munmap(start, size); });
  for (size_t i = 0; i < blobs.size(); ++i) {
    std::ranges::copy(blobs[i].code, code.pages_.get() + code.offsets_[i]);
  }
  if (mprotect(pages, size, PROT_READ | PROT_EXEC) != 0) return NoExecutableMemory();
  return code;
}

}  // namespace gangway::hotspot
