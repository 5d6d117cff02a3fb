// Lets the C++ unwinder through installed code. Each line of code has a slot of fixed size and
// place, to which functions append their rules. So installing tells the unwinder nothing, and a
// search costs the same however many functions there are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <gangway/code_blob.h>

#include "line_allocator.h"

namespace gangway::jit_internal {

// The caller keeps calls apart with a lock. Unwinding threads take none of ours.
class UnwindIndex {
 public:
  // The bytes of tables that describe the first `code_size` bytes of code.
  static size_t TableSize(size_t code_size);

  // The tables start zeroed, and lie within 1 GiB of the code.
  static std::unique_ptr<UnwindIndex> Create(uint8_t* tables, const uint8_t* code);
  virtual ~UnwindIndex() = default;

  virtual void GrowTo(size_t code_size) = 0;

  // False if a line's slot is too full. That line must then get no more blocks.
  virtual bool Add(const Block& block, std::span<const UnwindEvent> events) = 0;

  virtual void Clear(size_t line) = 0;
};

}  // namespace gangway::jit_internal
