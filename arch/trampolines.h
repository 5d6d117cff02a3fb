// A callback's first instructions. They put the address of its gangway_callback in the method
// register and jump to the record's stub, and change nothing that holds an argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway {

// For an object file. Its address must be a multiple of kAlignment.
struct RelativeTrampoline {
  static constexpr uint32_t kAlignment = 16;

  CodeBlob blob;
  // The 32 bits at `field` are to be the record's address plus `addend`, minus their own address.
  uint32_t field = 0;
  int32_t addend = 0;
  bool field_is_data = false;  // It follows the last instruction, and is not a part of one.
};

RelativeTrampoline MakeRelativeTrampoline(Target target);

// For a code cache: `count` trampolines, one every kStride bytes, whose records are an array within
// 1 GiB of them.
struct TrampolineBatch {
  static constexpr size_t kStride = 16;

  // After them, and some last instructions that they may share, is code for a record's `stub` until
  // its first call. It copies the record's last word there, and jumps to it.
  size_t first_call_offset() const { return (count + 1) * kStride; }
  size_t code_size() const { return first_call_offset() + kStride; }

  Target target;
  size_t count = 0;
  uint64_t address = 0;  // Of the first, without a Thumb bit.
  uint64_t records = 0;
  size_t record_size = 0;
};

std::vector<uint8_t> MakeTrampolineBatch(const TrampolineBatch& batch);

}  // namespace gangway
