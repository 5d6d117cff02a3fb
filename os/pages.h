// Mapped memory that holds no code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <gangway/result.h>

namespace gangway::os {

// Zeroed memory that costs only the pages that are touched.
class LazyPages {
 public:
  explicit LazyPages(size_t size);
  LazyPages(LazyPages&&) = delete;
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

// A regular file that stays readable with no descriptor, even if it is replaced or deleted. Errors
// name the cause, and the caller adds the file.
class MappedFile {
 public:
  static Result<MappedFile> Open(const std::string& path);

  size_t size() const { return size_; }

  // Of a range within that size. If the file has shrunk since, it is an error and not a signal.
  Result<std::string> Copy(uint64_t offset, size_t count) const;

 private:
  std::shared_ptr<const class Mapping> pages_;
  size_t size_ = 0;
};

}  // namespace gangway::os
