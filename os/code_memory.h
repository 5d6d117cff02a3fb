// The memory behind generated code. No mapping of it is ever both writable and executable, and it
// keeps no file open.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "code_range.h"

namespace gangway::os {

// The caller keeps calls apart with a lock. A call that fails leaves all earlier code running, and
// may be tried again.
class CodeMemory {
 public:
  struct Options {
    bool takes_breakpoints = false;  // A debugger can write to the code. Write is slower.
    bool enforces_landing_pads = false;
  };

  // For the code of `range`, which outlives the result.
  static Result<std::unique_ptr<CodeMemory>> Create(const CodeRange& range, Options options);
  virtual ~CodeMemory() = default;

  // Lets the first `size` bytes be written.
  virtual Status Commit(size_t size) = 0;
  virtual size_t backed_bytes() const = 0;

  // Afterwards every thread can run the bytes. They must be unused since Commit or Retire.
  virtual Status Write(size_t offset, std::span<const uint8_t> bytes) = 0;

  // Makes freed code trap, where that costs no more than the stores.
  virtual void FillWithTraps(size_t offset, size_t size) = 0;

  // Before the next Write here, processors and emulators will drop what they have decoded.
  virtual void Retire(size_t offset, size_t size) = 0;

  // Gives back what it can of the memory under these bytes, which hold no code.
  virtual void Discard(size_t offset, size_t size) = 0;

  // Neither process will change the code that the other sees. It cannot fail.
  virtual void PrepareForFork() = 0;
};

}  // namespace gangway::os
