// Address space for generated code, which every unwinder in the process can search without a lock
// of ours and without being told of each function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <gangway/result.h>

namespace gangway::os {

// A range has room for code, room for data, and an index from code to its unwind rules. The
// caller keeps calls apart with a lock, and holds no lock while it reserves or destroys a range.
class CodeRange {
 public:
  // A function starts at a multiple of this, so that no entry of the index serves two.
  static constexpr size_t kGranule = 32;
  // The index holds distances of 31 bits.
  static constexpr size_t kMostCode = size_t{512} << 20;
  static constexpr size_t kMostData = size_t{368} << 20;

  // Direct calls from the code should reach `near_address`, unless that is null. It is a hint.
  static Result<std::unique_ptr<CodeRange>> Reserve(size_t code_size, size_t data_size,
                                                    const void* near_address);
  virtual ~CodeRange() = default;

  // Whole pages, for a CodeMemory to fill.
  virtual std::span<uint8_t> code() const = 0;

  // For unwind rules, and whatever else the caller likes. It is writable once committed, private to
  // the process, and within 1 GiB of the code.
  virtual uint8_t* data() const = 0;

  // These let the first bytes of the code have rules, and the first of the data be written.
  virtual Status CommitIndex(size_t code_size) = 0;
  virtual Status CommitData(size_t size) = 0;

  // These give back what they can of the memory for code or data that is not in use.
  virtual void DiscardIndex(size_t offset, size_t size) = 0;
  virtual void DiscardData(size_t offset, size_t size) = 0;

  // Stores `rules` at `rules_offset`, a multiple of 8, for the function at `offset`. They are in
  // the platform's unwind format: a CIE, an FDE that lacks its address and a zero length; an
  // .ARM.extab entry; or a WindowsFunctionTable with both offsets zero. With empty rules the
  // function cannot be unwound. Clear them before the range goes.
  virtual void SetRules(size_t offset, size_t size, size_t rules_offset,
                        std::span<const uint8_t> rules) = 0;
  virtual void ClearRules(size_t offset, size_t size) = 0;
};

}  // namespace gangway::os
