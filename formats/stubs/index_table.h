// Finds equal items in a sequence that its user keeps. It is one flat array, because with a million
// methods the nodes of a std::unordered_map cost more than generating the code.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

namespace gangway {

class IndexTable {
 public:
  explicit IndexTable(size_t most_items) : slots_(std::bit_ceil(most_items + most_items / 2 + 1)) {}

  // The index of an item added with this key for which `is_equal(index)` holds. If there is none,
  // adds and returns `new_index`.
  uint32_t FindOrAdd(std::string_view key, size_t new_index, const auto& is_equal) {
    const auto hash = static_cast<uint32_t>(std::hash<std::string_view>()(key));
    for (size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.index == kEmpty) return (slot = {hash, static_cast<uint32_t>(new_index)}).index;
      if (slot.hash == hash && is_equal(slot.index)) return slot.index;
    }
  }

 private:
  static constexpr uint32_t kEmpty = ~uint32_t{0};

  struct Slot {
    uint32_t hash = 0;
    uint32_t index = kEmpty;
  };

  std::vector<Slot> slots_;
};

}  // namespace gangway
