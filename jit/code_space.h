// Executable memory, handed out in blocks that the unwinder knows.
#pragma once

#include <memory>
#include <span>

#include <gangway/code_cache.h>

#include "code_memory.h"
#include "code_range.h"
#include "line_allocator.h"

namespace gangway::jit_internal {

// Where one function's code and its unwind rules are.
struct Room {
  Block code;
  Block rules;  // With any data after them. Empty if it has neither.
};

// The caller keeps calls apart with a lock, and holds none while it creates or destroys a space. A
// call that fails, or runs out of memory, leaves every block as it was.
class CodeSpace {
 public:
  static Result<CodeSpace> Create(const CodeCacheOptions& options);

  size_t limit() const { return code_.limit; }
  size_t committed_bytes() const { return code_.lines.size(); }
  const uint8_t* AddressOf(const Room& room) const { return &range_->code()[room.code.offset]; }

  uint8_t* EndOfData(const Room& room) const { return range_->rules() + room.rules.end(); }

  // The data is writable, near the code, and aligned for a pointer. It needs some unwind rules.
  Result<Room> Allocate(Request request, std::span<const uint8_t> unwind_rules, size_t data_size);
  Status Write(const Room& room, std::span<const uint8_t> code) {
    return memory_->Write(room.code.offset, code);
  }
  void Free(const Room& room);

  void PrepareForFork() { memory_->PrepareForFork(); }

 private:
  // The code, or the rules.
  struct Area {
    size_t limit;
    const char* limit_name;
    LineAllocator lines;
  };

  CodeSpace(size_t limit, std::unique_ptr<os::CodeRange> range,
            std::unique_ptr<os::CodeMemory> memory);
  Result<Block> FindRoom(Area& area, const Request& request);
  Status Grow(Area& area, size_t at_least);
  Status Commit(const Area& area, size_t size);
  void Recycle(Area& area);

  std::unique_ptr<os::CodeRange> range_;
  std::unique_ptr<os::CodeMemory> memory_;
  Area code_;
  Area rules_;
};

}  // namespace gangway::jit_internal
