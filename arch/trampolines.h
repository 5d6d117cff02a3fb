// A callback's first instructions. They put the address of its gangway_callback in the method
// register and jump to the record's stub, and change nothing that holds an argument.
#pragma once

#include <cstdint>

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

}  // namespace gangway
