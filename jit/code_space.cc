#include "code_space.h"

#include <algorithm>
#include <string>

namespace gangway::jit_internal {
namespace {

constexpr size_t kLimitUnit = size_t{4} << 10;
constexpr size_t kMaxLimit = size_t{512} << 20;  // Unwind tables hold 31-bit distances.
constexpr size_t kGrowthUnit = size_t{64} << 10;

Error Full(size_t limit, const Request& request) {
  return Error{"the code cache is full: its limit of " + std::to_string(limit) +
                   " bytes has no room for " + std::to_string(request.size) + " more",
               ErrorCode::kCacheFull};
}

}  // namespace

Result<CodeSpace> CodeSpace::Create(CodeCacheOptions options) {
  if (options.limit < kLimitUnit || options.limit > kMaxLimit) {
    return Error{"a code cache's limit is 4 KiB to 512 MiB, not " + std::to_string(options.limit) +
                 " bytes"};
  }
  options.limit -= options.limit % kLimitUnit;
  auto memory = CodeMemory::Reserve(options, UnwindIndex::TableSize(options.limit));
  if (!memory) return memory.error();
  CodeSpace space(options.limit, *std::move(memory));
  if (const Status grown = space.Grow(0); !grown) return grown.error();
  return space;
}

CodeSpace::CodeSpace(size_t limit, std::unique_ptr<CodeMemory> memory)
    : limit_(limit),
      memory_(std::move(memory)),
      unwind_(UnwindIndex::Create(memory_->tables(), memory_->code())) {}

Result<Block> CodeSpace::Allocate(const Request& request, std::span<const UnwindEvent> unwind) {
  if (const Status owned = CheckOwned(); !owned) return owned.error();
  if (request.size > limit_) return Full(limit_, request);
  for (;;) {
    Result<Block> block = FindRoom(request);
    if (!block || unwind_->Add(*block, unwind)) return block;
    lines_.Free(*block);
    lines_.AbandonLine();
    if (block->offset % kLineSize == 0) {
      return Error{"the function has too many unwind events within 512 bytes of code"};
    }
  }
}

// Recycling and growing each take system calls, so each is done in proportion to the size.
Result<Block> CodeSpace::FindRoom(const Request& request) {
  for (;;) {
    if (const std::optional<Block> block = lines_.Allocate(request)) return *block;
    const bool can_grow = lines_.size() < limit_;
    if (!can_grow && lines_.dead_bytes() == 0) return Full(limit_, request);
    Status made;
    if (can_grow && lines_.dead_bytes() < lines_.size() / 4) {
      made = Grow(request.size);
      if (made) continue;
      if (lines_.dead_bytes() == 0) return made.error();
    }
    if (made = Recycle(); !made) return made.error();
  }
}

Status CodeSpace::Grow(size_t at_least) {
  const size_t step = std::max(at_least, lines_.size() / 4) / kGrowthUnit * kGrowthUnit;
  const size_t size = std::min(limit_, lines_.size() + step + kGrowthUnit);
  if (Status backed = memory_->Commit(size, UnwindIndex::TableSize(size)); !backed) return backed;
  lines_.GrowTo(size);
  unwind_->GrowTo(size);
  return {};
}

Status CodeSpace::Recycle() {
  const std::vector<size_t> dead = lines_.DeadLines();
  Status forgotten = memory_->Forget(dead.front() * kLineSize, (dead.back() + 1) * kLineSize);
  if (!forgotten) return forgotten;
  for (const size_t line : dead) unwind_->Clear(line);
  lines_.Revive(dead);
  return {};
}

void CodeSpace::Free(const Block& block) {
  if (!shared_with_parent_ && !shared_with_child_) memory_->FillWithTraps(block.offset, block.size);
  lines_.Free(block);
}

Status CodeSpace::CheckOwned() const {
  if (!shared_with_parent_) return {};
  return Error{"the code cache could not be copied when this process forked, and takes no more"};
}

// Without a copy the child keeps running the parent's code, which must then stay as it is.
void CodeSpace::BeforeFork() {
  if (shared_with_parent_ || memory_->CopyForChild()) return;
  lines_.PinUsedLines();
  shared_with_child_ = true;
}

void CodeSpace::AfterForkInParent() { memory_->CloseCopy(); }

void CodeSpace::AfterForkInChild() { shared_with_parent_ = !memory_->SwitchToCopy(); }

}  // namespace gangway::jit_internal
