// Executable memory, handed out in blocks that the unwinder knows.
#pragma once

#include <memory>
#include <span>

#include <gangway/code_cache.h>

#include "code_memory.h"
#include "code_range.h"
#include "line_allocator.h"

namespace gangway::jit_internal {

// Where one function's code and its data are.
struct Room {
  Block code;
  Block data;  // It ends with the function's unwind rules.
};

// The caller keeps calls apart with a lock, and holds none while it creates or destroys a space. A
// call that fails, or runs out of memory, leaves every block as it was.
class CodeSpace {
 public:
  [[gnu::cold]] static Result<CodeSpace> Create(const CodeCacheOptions& options);

  size_t limit() const { return code_.limit; }
  std::span<const uint8_t> all_code() const { return range_->code(); }
  size_t backed_bytes() const { return memory_->backed_bytes(); }
  const uint8_t* CodeOf(const Room& room) const { return &range_->code()[room.code.offset]; }
  uint8_t* DataOf(const Room& room) const { return range_->data() + room.data.offset; }

  // The data is writable, near the code, and aligned to 8.
  Result<Room> Allocate(Request request, size_t data_size, std::span<const uint8_t> unwind_rules);
  Status Write(const Room& room, std::span<const uint8_t> code) {
    return memory_->Write(room.code.offset, code);
  }
  void Free(const Room& room);
  void GiveBackPages();

  void PrepareForFork() { memory_->PrepareForFork(); }

 private:
  // The code, or the data.
  struct Area {
    size_t limit;
    const char* limit_name;
    LineAllocator lines;
  };

  CodeSpace(size_t limit, std::unique_ptr<os::CodeRange> range,
            std::unique_ptr<os::CodeMemory> memory);
  Result<Block> FindRoom(Area& area, const Request& request);
  [[gnu::cold]] Status Grow(Area& area, size_t at_least);
  Status Commit(const Area& area, size_t size);
  void Recycle(Area& area);

  std::unique_ptr<os::CodeRange> range_;
  std::unique_ptr<os::CodeMemory> memory_;
  Area code_;
  Area data_;
};

}  // namespace gangway::jit_internal
