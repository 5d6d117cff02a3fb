#include "line_allocator.h"

#include <algorithm>

#include "align.h"

namespace gangway::jit_internal {
namespace {

constexpr size_t kCacheLine = 64;

Block PlaceAt(size_t cursor, const Request& request) {
  size_t offset = AlignUp(cursor, request.alignment);
  const size_t hot_size = std::max<size_t>(request.hot_size, 1);
  if (offset % kCacheLine + hot_size > AlignUp(hot_size, kCacheLine)) {
    offset = AlignUp(offset, kCacheLine);
  }
  return {.offset = static_cast<uint32_t>(offset),
          .size = static_cast<uint32_t>(request.size),
          .padding = static_cast<uint32_t>(std::min(offset - cursor, offset % kLineSize))};
}

}  // namespace

std::optional<Block> LineAllocator::Find(const Request& request) const {
  if (const std::optional<Block> block = FindFrom(cursor_, request)) return block;
  return FindFrom(0, request);  // A large request may have stepped over gaps that this one fits.
}

std::optional<Block> LineAllocator::FindFrom(size_t cursor, const Request& request) const {
  for (;;) {
    const Block block = PlaceAt(cursor, request);
    if (block.end() > size()) return std::nullopt;
    size_t line = AlignUp(cursor, kLineSize) / kLineSize;
    while (line < block.end_line() && !lines_[line].used) ++line;
    if (line == block.end_line()) return block;
    cursor = (line + 1) * kLineSize;
  }
}

void LineAllocator::Take(const Block& block) {
  for (size_t i = block.first_line(); i < block.end_line(); ++i) {
    Line& line = lines_[i];
    if (line.is_dead()) --dead_lines_;
    line.used = true;
    ++line.blocks;
  }
  cursor_ = block.end();
}

void LineAllocator::Free(const Block& block) {
  for (size_t i = block.first_line(); i < block.end_line(); ++i) {
    if (--lines_[i].blocks == 0) ++dead_lines_;
  }
}

}  // namespace gangway::jit_internal
