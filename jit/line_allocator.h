// Decides where code, or its data, goes. It works on offsets, and keeps no records there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace gangway::jit_internal {

// Blocks are packed end to end across lines. A line whose blocks have all gone is dead, and is used
// again only once it has been revived. So the cost of making processors forget old code is paid
// once for many lines.
inline constexpr size_t kLineSize = 512;
inline constexpr size_t kMaxAlignment = 64;

struct Request {
  size_t size = 0;
  size_t alignment = 8;
  size_t hot_size = 0;  // The first bytes, to be kept in as few cache lines as they fit.
};

struct Block {
  size_t end() const { return offset + size; }
  size_t first_line() const { return offset / kLineSize; }
  size_t end_line() const { return (end() + kLineSize - 1) / kLineSize; }

  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t padding = 0;  // Before `offset`, in the same line.
};

// Only GrowTo allocates.
class LineAllocator {
 public:
  size_t size() const { return lines_.size() * kLineSize; }
  size_t dead_bytes() const { return dead_lines_ * kLineSize; }

  void GrowTo(size_t size) {
    lines_.resize(size / kLineSize);
    most_room_ = size;
  }

  // A block is free until it is taken, which must be before any other is.
  std::optional<Block> Find(const Request& request);
  void Take(const Block& block);
  void Free(const Block& block);

  // Tells `on_line` the offset of each.
  template <typename OnLine>
  void ReviveDeadLines(OnLine on_line) {
    for (size_t i = 0; i < lines_.size(); ++i) {
      if (!lines_[i].is_dead()) continue;
      lines_[i].used = false;
      on_line(i * kLineSize);
    }
    dead_lines_ = 0;
    cursor_ = 0;
    most_room_ = size();
  }

  // Tells `on_gap` the offset and size of each longest run of lines that have no blocks.
  template <typename OnGap>
  void ForEachGap(OnGap on_gap) const {
    for (size_t first = 0, end = 0; first < lines_.size(); first = ++end) {
      while (end < lines_.size() && lines_[end].blocks == 0) ++end;
      if (end != first) on_gap(first * kLineSize, (end - first) * kLineSize);
    }
  }

 private:
  struct Line {
    bool is_dead() const { return used && blocks == 0; }

    uint8_t blocks = 0;
    bool used = false;
  };

  std::optional<Block> FindFrom(size_t cursor, const Request& request, size_t end) const;

  std::vector<Line> lines_;
  size_t dead_lines_ = 0;
  size_t most_room_ = 0;  // No run of unused lines is longer, so a search need not fail twice.
  size_t cursor_ = 0;     // If it is inside a line, the rest of that line is unused.
};

}  // namespace gangway::jit_internal
