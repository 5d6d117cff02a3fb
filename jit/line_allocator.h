// Decides where code goes. It works on offsets, and keeps no records in the code's pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace gangway::jit_internal {

// Code is packed end to end across lines, and a line is used again only once all the code in it
// has gone. So whatever describes a line only ever grows while another thread may be reading it.
inline constexpr size_t kLineSize = 512;
inline constexpr size_t kMinAlignment = 16;
inline constexpr size_t kMaxAlignment = 64;

struct Request {
  size_t size = 0;
  size_t alignment = kMinAlignment;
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

class LineAllocator {
 public:
  size_t size() const { return lines_.size() * kLineSize; }
  size_t dead_bytes() const { return dead_lines_ * kLineSize; }

  void GrowTo(size_t size) { lines_.resize(size / kLineSize); }

  // A block's padding starts where the last block in its line ended.
  std::optional<Block> Allocate(const Request& request);
  void Free(const Block& block);

  // The next block starts in a line of its own.
  void AbandonLine();

  // The lines that were used and are now empty. Allocate passes over them until they are revived.
  std::vector<size_t> DeadLines() const;
  void Revive(const std::vector<size_t>& dead_lines);

  // No line that has been used is ever revived.
  void PinUsedLines();

 private:
  struct Line {
    uint16_t blocks = 0;
    bool used = false;
  };

  std::optional<Block> Search(const Request& request);
  void Take(const Block& block);

  std::vector<Line> lines_;
  size_t dead_lines_ = 0;
  size_t cursor_ = 0;  // If it is inside a line, the rest of that line is unused.
};

}  // namespace gangway::jit_internal
