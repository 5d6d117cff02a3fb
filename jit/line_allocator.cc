#include "line_allocator.h"

#include <algorithm>

namespace gangway::jit_internal {
namespace {

constexpr size_t kCacheLine = 64;

size_t AlignUp(size_t value, size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

Block PlaceAt(size_t cursor, const Request& request) {
  size_t offset = AlignUp(cursor, std::max(request.alignment, kMinAlignment));
  const size_t hot_size = std::max<size_t>(request.hot_size, 1);
  if (offset % kCacheLine + hot_size > AlignUp(hot_size, kCacheLine)) {
    offset = AlignUp(offset, kCacheLine);
  }
  return {.offset = static_cast<uint32_t>(offset),
          .size = static_cast<uint32_t>(request.size),
          .padding = static_cast<uint32_t>(std::min(offset - cursor, offset % kLineSize))};
}

}  // namespace

std::optional<Block> LineAllocator::Allocate(const Request& request) {
  const size_t start = cursor_;
  std::optional<Block> block = Search(request);
  if (!block) {
    // A large request may have stepped over gaps that this one fits.
    cursor_ = 0;
    block = Search(request);
  }
  cursor_ = block ? block->end() : start;
  if (block) Take(*block);
  return block;
}

std::optional<Block> LineAllocator::Search(const Request& request) {
  for (;;) {
    const Block block = PlaceAt(cursor_, request);
    if (block.end() > size()) return std::nullopt;
    size_t line = AlignUp(cursor_, kLineSize) / kLineSize;
    while (line < block.end_line() && !lines_[line].used) ++line;
    if (line == block.end_line()) return block;
    cursor_ = (line + 1) * kLineSize;
  }
}

void LineAllocator::Take(const Block& block) {
  for (size_t i = block.first_line(); i < block.end_line(); ++i) {
    Line& line = lines_[i];
    if (line.used && line.blocks == 0) --dead_lines_;
    line.used = true;
    ++line.blocks;
  }
}

void LineAllocator::Free(const Block& block) {
  for (size_t i = block.first_line(); i < block.end_line(); ++i) {
    if (--lines_[i].blocks == 0) ++dead_lines_;
  }
}

void LineAllocator::AbandonLine() { cursor_ = AlignUp(cursor_, kLineSize); }

std::vector<size_t> LineAllocator::DeadLines() const {
  std::vector<size_t> dead;
  dead.reserve(dead_lines_);
  for (size_t i = 0; i < lines_.size(); ++i) {
    if (lines_[i].used && lines_[i].blocks == 0) dead.push_back(i);
  }
  return dead;
}

void LineAllocator::Revive(const std::vector<size_t>& dead_lines) {
  for (const size_t line : dead_lines) lines_[line].used = false;
  dead_lines_ -= dead_lines.size();
  cursor_ = 0;
}

void LineAllocator::PinUsedLines() {
  constexpr uint16_t kPinned = 0x8000;  // More blocks than a line can hold.
  for (Line& line : lines_) line.blocks |= line.used ? kPinned : 0;
  dead_lines_ = 0;
}

}  // namespace gangway::jit_internal
