#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway::hotspot {

// Code that is called as a native is, and so must outlive anything in HotSpot's code cache.
class CodePages {
 public:
  static Result<CodePages> Holding(const std::vector<CodeBlob>& blobs);

  const void* entry(size_t blob) const { return pages_.get() + offsets_.at(blob); }

 private:
  std::shared_ptr<uint8_t> pages_;
  std::vector<size_t> offsets_;
};

}  // namespace gangway::hotspot
