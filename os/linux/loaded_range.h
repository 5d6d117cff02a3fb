#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "linux/mapping.h"

namespace gangway::os {

// Has the loader open a shared object that is in no file, and gives its handle.
Result<void*> LoadObject(std::span<const std::byte> bytes);

// Address space that the dynamic loader takes for a shared object. Unwinders ask the loader which
// object has an address, and where that object's index is, so libgcc's, LLVM's and ARM's all find
// what is put here. Nothing is registered, so libgcc's global lock stays off.
class LoadedRange {
 public:
  struct Request {
    size_t size = 0;  // Whole pages.
    // The part that is the unwind index: .eh_frame_hdr, or .ARM.exidx.
    size_t index_offset = 0;
    size_t index_size = 0;
    const void* near_address = nullptr;  // It should end a little below this, if it is not null.
  };

  // The bytes start as read-only zeros, and the caller may map what it likes over them. Where
  // the loader cannot be given a file, they are a plain mapping of which it knows nothing.
  static Result<LoadedRange> Load(const Request& request);

  std::span<uint8_t> bytes() const { return bytes_; }
  bool is_known_to_loader() const { return object_ != nullptr; }

 private:
  struct Object;
  struct Unload {
    void operator()(Object* object) const;
  };
  using Loaded = std::unique_ptr<Object, Unload>;

  LoadedRange(Loaded object, const Request& request);
  explicit LoadedRange(Mapping plain) : plain_(std::move(plain)), bytes_(plain_.bytes()) {}
  static Result<Loaded> LoadAt(uintptr_t address, const Request& request);
  static Loaded TakeSpare(const Request& request, const void* near_address);

  // Some loaders, such as musl's, never unload. What they keep serves later ranges.
  static Object* spares_;

  Loaded object_;
  Mapping plain_;
  std::span<uint8_t> bytes_;
};

}  // namespace gangway::os
