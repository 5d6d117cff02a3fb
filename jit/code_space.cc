#include "code_space.h"

#include <algorithm>
#include <string>

#include "align.h"

namespace gangway::jit_internal {
namespace {

constexpr size_t kLimitUnit = size_t{4} << 10;
constexpr size_t kGrowthUnit = size_t{64} << 10;

// Data is seldom much longer than its code, and room that it does not use is only address space.
size_t DataLimit(size_t code_limit) {
  return std::min(2 * code_limit + (size_t{1} << 20), os::CodeRange::kMostData);
}

[[gnu::cold]] Error FullError(const char* limit_name, size_t limit, size_t size) {
  return {std::string("the code cache is full: its ") + limit_name + " of " +
              std::to_string(limit) + " bytes has no room for " + std::to_string(size) + " more",
          ErrorCode::kCacheFull};
}

}  // namespace

[[gnu::cold]] Result<CodeSpace> CodeSpace::Create(const CodeCacheOptions& options) {
  if (options.limit < kLimitUnit || options.limit > os::CodeRange::kMostCode) {
    return Error{"a code cache's limit is 4 KiB to 512 MiB, not " + std::to_string(options.limit) +
                 " bytes"};
  }
  const size_t limit = options.limit - options.limit % kLimitUnit;
  auto range = os::CodeRange::Reserve(limit, DataLimit(limit), options.near_address);
  if (!range) return range.error();
  auto memory = os::CodeMemory::Create(
      **range, {.takes_breakpoints = options.gdb, .enforces_landing_pads = options.enforce_bti});
  if (!memory) return memory.error();
  return CodeSpace(limit, *std::move(range), *std::move(memory));
}

CodeSpace::CodeSpace(size_t limit, std::unique_ptr<os::CodeRange> range,
                     std::unique_ptr<os::CodeMemory> memory)
    : range_(std::move(range)),
      memory_(std::move(memory)),
      code_{limit, "limit"},
      data_{DataLimit(limit), "limit for records, unwind rules and callbacks"} {}

Result<Room> CodeSpace::Allocate(Request request, size_t data_size,
                                 std::span<const uint8_t> unwind_rules) {
  request.alignment = std::max(request.alignment, os::CodeRange::kGranule);
  const Result<Block> code = FindRoom(code_, request);
  if (!code) return code.error();
  const size_t rules_offset = AlignUp(data_size, 8);
  const Result<Block> data = FindRoom(data_, {.size = rules_offset + unwind_rules.size()});
  if (!data) return data.error();
  code_.lines.Take(*code);
  data_.lines.Take(*data);
  range_->SetRules(code->offset, code->size, data->offset + rules_offset, unwind_rules);
  return Room{*code, *data};
}

void CodeSpace::Free(const Room& room) {
  memory_->FillWithTraps(room.code.offset, room.code.size);
  range_->ClearRules(room.code.offset, room.code.size);
  code_.lines.Free(room.code);
  data_.lines.Free(room.data);
}

// Recycling makes new code start from the lowest lines again.
[[gnu::cold]] void CodeSpace::GiveBackPages() {
  if (code_.lines.dead_bytes() != 0) Recycle(code_);
  code_.lines.ForEachGap([&](size_t offset, size_t size) {
    memory_->Discard(offset, size);
    range_->DiscardIndex(offset, size);
  });
  data_.lines.ForEachGap([&](size_t offset, size_t size) { range_->DiscardData(offset, size); });
}

// Recycling and growing each take system calls, so each is done in proportion to the size.
Result<Block> CodeSpace::FindRoom(Area& area, const Request& request) {
  LineAllocator& lines = area.lines;
  while (request.size <= area.limit) {
    if (const std::optional<Block> block = lines.Find(request)) return *block;
    const bool can_grow = lines.size() < area.limit;
    if (!can_grow && lines.dead_bytes() == 0) break;
    if (can_grow && lines.dead_bytes() <= lines.size() / 4) {
      const Status grown = Grow(area, request.size);
      if (grown) continue;
      if (lines.dead_bytes() == 0) return grown.error();
    }
    Recycle(area);
  }
  return FullError(area.limit_name, area.limit, request.size);
}

[[gnu::cold]] Status CodeSpace::Grow(Area& area, size_t at_least) {
  const size_t step = std::max(at_least, area.lines.size() / 4) / kGrowthUnit * kGrowthUnit;
  const size_t size = std::min(area.limit, area.lines.size() + step + kGrowthUnit);
  if (Status backed = Commit(area, size); !backed) return backed;
  area.lines.GrowTo(size);
  return {};
}

Status CodeSpace::Commit(const Area& area, size_t size) {
  if (&area == &data_) return range_->CommitData(size);
  if (Status backed = memory_->Commit(size); !backed) return backed;
  return range_->CommitIndex(size);
}

void CodeSpace::Recycle(Area& area) {
  area.lines.ReviveDeadLines([&](size_t offset) {
    if (&area == &code_) memory_->Retire(offset, kLineSize);
  });
}

}  // namespace gangway::jit_internal
