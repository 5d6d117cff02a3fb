// Address space for generated code, which every unwinder in the process can search without a lock
// of ours and without being told of each function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <gangway/result.h>

namespace gangway::os {

// A range has room for code, room for unwind rules, and an index from the one to the other. The
// caller keeps calls apart with a lock, and holds no lock while it reserves or destroys a range.
class CodeRange {
 public:
  // A function starts at a multiple of this, so that no entry of the index serves two.
  static constexpr size_t kGranule = 32;
  // The index holds distances of 31 bits.
  static constexpr size_t kMostCode = size_t{512} << 20;
  static constexpr size_t kMostRules = size_t{368} << 20;

  // Direct calls from the code should reach `near`, unless that is null. It is only a hint.
  static Result<std::unique_ptr<CodeRange>> Reserve(size_t code_size, size_t rules_size,
                                                    const void* near);
  virtual ~CodeRange() = default;

  // Whole pages, for a CodeMemory to fill.
  virtual std::span<uint8_t> code() const = 0;

  // Writable once committed, and private to the process. The caller may keep there any data that
  // its code must reach, as it is within 1 GiB.
  virtual uint8_t* rules() const = 0;

  // These back the first bytes of the code's index, and of the rules, with memory.
  virtual Status CommitIndex(size_t code_size) = 0;
  virtual Status CommitRules(size_t size) = 0;

  // Stores `rules` at `rules_offset`, a multiple of 8, for the function at `offset`. They are in
  // the platform's unwind format: a CIE, an FDE that lacks its address and a zero length; an
  // .ARM.extab entry; or a WindowsFunctionTable with both offsets zero. Code that has none cannot
  // be unwound. Clear them before the range goes.
  virtual void SetRules(size_t offset, size_t size, size_t rules_offset,
                        std::span<const uint8_t> rules) = 0;
  virtual void ClearRules(size_t offset, size_t size) = 0;
};

}  // namespace gangway::os
