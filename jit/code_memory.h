// One anonymous file, mapped twice: executable and writable. No protection ever changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <gangway/code_cache.h>
#include <gangway/result.h>

namespace gangway::jit_internal {

// The caller keeps calls apart with a lock.
class CodeMemory {
 public:
  // Takes address space, with `table_size` bytes for unwind tables just below the code.
  static Result<std::unique_ptr<CodeMemory>> Reserve(const CodeCacheOptions& options,
                                                     size_t table_size);
  CodeMemory(const CodeMemory&) = delete;
  CodeMemory& operator=(const CodeMemory&) = delete;
  ~CodeMemory();

  uint8_t* tables() const { return reservation_.data(); }
  const uint8_t* code() const { return code_; }

  // Backs the first bytes of the code and of the tables with memory.
  Status Commit(size_t code_size, size_t table_size);

  // Afterwards every thread can run the bytes. They must be unused since Commit or Forget.
  void Write(size_t offset, std::span<const uint8_t> bytes);

  void FillWithTraps(size_t offset, size_t size);

  // Makes every processor, and an emulator, drop the instructions that it has decoded from here.
  Status Forget(size_t begin, size_t end);

  // A fork would leave both processes writing to one file, so the child gets a copy.
  bool CopyForChild();
  void CloseCopy();
  bool SwitchToCopy();

 private:
  CodeMemory() = default;
  Status MapExecutable(size_t begin, size_t end);
  Status MapBoth(size_t begin, size_t end);

  std::span<uint8_t> reservation_;  // The tables and the executable view.
  std::span<uint8_t> writable_;
  uint8_t* code_ = nullptr;
  int protection_ = 0;
  int file_ = -1;
  int copy_ = -1;
  size_t committed_ = 0;
  size_t committed_tables_ = 0;
};

}  // namespace gangway::jit_internal
