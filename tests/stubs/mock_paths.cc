#include "mock_paths.h"

namespace gangway::test {
namespace {

// They are static, as the records are, so that every distance fits in an offset.
alignas(8) std::array<uint64_t, 64> global_words;
alignas(8) std::array<uint64_t, 512> path_cells;

}  // namespace

uintptr_t GlobalWord(int index) { return AddressOf(&global_words.at(index)); }

uintptr_t MockPaths::NewCell() {
  path_cells.at(used_cells_) = 0;
  return AddressOf(&path_cells[used_cells_++]);
}

uintptr_t MockPaths::Follow(const FieldPath& path) {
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

Layout MockPaths::Flatten(Layout layout) {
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
