#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include <gangway/result.h>

#include "linux/mapping.h"

namespace gangway::os {

// Has the loader open a shared object that is in no file, and gives its handle.
Result<void*> LoadObject(std::span<const std::byte> bytes);

// Address space that the dynamic loader takes for a shared object. Unwinders ask the loader which
// object has an address, and where that object's index is, so they all find what is put here.
class LoadedRange {
 public:
  struct Request {
    size_t size = 0;  // Whole pages.
    // The part that is the unwind index: .eh_frame_hdr, or .ARM.exidx.
    size_t index_offset = 0;
    size_t index_size = 0;
    const void* near = nullptr;  // It should end a little below this, unless that is null.
  };

  // The bytes start as read-only zeros, and the caller may map what it likes over them. Where
  // the loader cannot be given a file, they are a plain mapping of which it knows nothing.
  static Result<LoadedRange> Load(const Request& request);

  LoadedRange(LoadedRange&&) noexcept = default;
  ~LoadedRange();

  std::span<uint8_t> bytes() const { return bytes_; }
  bool is_known_to_loader() const { return handle_ != nullptr; }

 private:
  struct Unload {
    void operator()(void* handle) const;
  };
  using Handle = std::unique_ptr<void, Unload>;

  LoadedRange(Handle handle, std::span<uint8_t> bytes)
      : handle_(std::move(handle)), bytes_(bytes) {}
  explicit LoadedRange(Mapping plain) : plain_(std::move(plain)), bytes_(plain_.bytes()) {}
  static Result<LoadedRange> LoadAt(uintptr_t address, const Request& request);

  Handle handle_;
  Mapping plain_;
  std::span<uint8_t> bytes_;
};

}  // namespace gangway::os
