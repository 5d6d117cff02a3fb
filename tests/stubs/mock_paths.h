// Memory for a profile's paths to lead through.
#pragma once

#include <map>

#include "machine.h"

namespace gangway::test {

// One of 64 words at fixed addresses, for paths that start at a number.
inline uintptr_t GlobalWord(int index) {
  alignas(8) static std::array<uint64_t, 64> words;
  return AddressOf(&words.at(index));
}

// Plants the pointers of each path when it is first followed. Only one of these may be in use.
class MockPaths {
 public:
  MockPaths(uintptr_t thread, uintptr_t method) : thread_(thread), method_(method) {}

  uintptr_t Follow(const FieldPath& path);
  // The same layout with an offset for each path, which leads to the same memory.
  Layout Flatten(Layout layout);
  // An offset from the thread of memory that no stub knows of.
  int32_t SpareField() { return static_cast<int32_t>(NewCell() - thread_); }

 private:
  // They are static, as the records are, so that every distance fits in an offset.
  uintptr_t NewCell() {
    alignas(8) static std::array<uint64_t, 512> cells;
    cells.at(used_cells_) = 0;
    return AddressOf(&cells[used_cells_++]);
  }

  const uintptr_t thread_;
  const uintptr_t method_;
  std::map<uintptr_t, uintptr_t> pointers_;
  size_t used_cells_ = 0;
};

inline uintptr_t MockPaths::Follow(const FieldPath& path) {
  auto address = static_cast<uintptr_t>(path.first);
  if (path.start == FieldPath::Start::kThread) address += thread_;
  if (path.start == FieldPath::Start::kMethod) address += method_;
  for (size_t i = 0; i < path.loads; ++i) {
    if (!pointers_.contains(address)) {
      Poke(address, pointers_[address] = NewCell() - path.after_load[i]);
    }
    address = pointers_[address] + path.after_load[i];
  }
  return address;
}

inline Layout MockPaths::Flatten(Layout layout) {
  for (size_t i = 0; i < kLayoutFieldCount; ++i) {
    const auto field = static_cast<LayoutField>(i);
    if (!layout.Has(field)) continue;
    const bool in_method = Name(field).starts_with("method.");
    const uintptr_t offset = Follow(layout.Find(field)) - (in_method ? method_ : thread_);
    layout.Set(field, {in_method ? FieldPath::Start::kMethod : FieldPath::Start::kThread,
                       static_cast<int32_t>(offset)});
  }
  return layout;
}

}  // namespace gangway::test
