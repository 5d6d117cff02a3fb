// Executable memory, handed out in blocks that the unwinder knows.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include <gangway/code_cache.h>

#include "code_memory.h"
#include "line_allocator.h"
#include "unwind_index.h"

namespace gangway::jit_internal {

// The caller keeps calls apart with a lock.
class CodeSpace {
 public:
  static Result<CodeSpace> Create(CodeCacheOptions options);

  size_t committed_bytes() const { return lines_.size(); }
  const uint8_t* AddressOf(const Block& block) const { return memory_->code() + block.offset; }

  Result<Block> Allocate(const Request& request, std::span<const UnwindEvent> unwind);
  void Write(const Block& block, std::span<const uint8_t> code) {
    memory_->Write(block.offset, code);
  }
  void Free(const Block& block);

  // Fails in the child of a fork that could not copy the memory. Nothing may be written then.
  Status CheckOwned() const;

  void BeforeFork();
  void AfterForkInParent();
  void AfterForkInChild();

 private:
  CodeSpace(size_t limit, std::unique_ptr<CodeMemory> memory);
  Result<Block> FindRoom(const Request& request);
  Status Grow(size_t at_least);
  Status Recycle();

  size_t limit_;
  std::unique_ptr<CodeMemory> memory_;
  std::unique_ptr<UnwindIndex> unwind_;
  LineAllocator lines_;
  bool shared_with_parent_ = false;
  bool shared_with_child_ = false;
};

}  // namespace gangway::jit_internal
