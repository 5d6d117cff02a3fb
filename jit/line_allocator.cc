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

std::optional<Block> LineAllocator::Find(const Request& request) {
  if (request.size > most_room_) {  // It may still fit with the rest of the cursor's line.
    return FindFrom(cursor_, request, std::min(size(), cursor_ + request.size + kMaxAlignment));
  }
  // A large request may have stepped over gaps that this one fits.
  for (const size_t start : {cursor_, size_t{0}}) {
    if (const std::optional<Block> block = FindFrom(start, request, size())) return block;
  }
  most_room_ = AlignUp(request.size, kLineSize) - kLineSize;
  return std::nullopt;
}

std::optional<Block> LineAllocator::FindFrom(size_t cursor, const Request& request,
                                             size_t end) const {
  for (;;) {
    const Block block = PlaceAt(cursor, request);
    if (block.end() > end) return std::nullopt;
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
