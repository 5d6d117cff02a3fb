// What the plans of both directions share: the registers that a frame saves, and its slots.
#pragma once

#include <optional>

#include "stub_context.h"

namespace gangway {

// `count` of the choices, with the frame pointer last. Nothing if there are too few.
std::optional<RegisterSet> Borrow(const StubContext& context, RegisterSet choices, int count);

struct SavedRegisters {
  // `callers` are the registers that the stub's caller expects back, and `changed` those that the
  // stub or its callee changes. It has `borrowed` more of the caller's as scratch.
  static std::optional<SavedRegisters> Choose(const StubContext& context, RegisterSet callers,
                                              RegisterSet changed, RegisterSet thread,
                                              int borrowed);

  RegisterSet core;    // With the link register, unless a frame record has it.
  RegisterSet floats;  // Where they come in pairs, the even one of each.
  RegisterSet usable;  // All that the code may change.

  friend bool operator==(const SavedRegisters&, const SavedRegisters&) = default;
};

// Hands out slots from the top of a frame down.
class FrameBuilder {
 public:
  FrameBuilder(const NativeAbi& abi, int32_t used) : abi_(abi), used_(used) {}

  Location Take(int32_t size, int32_t alignment) {
    if (size == 0) return {};
    used_ = AlignUp(used_ + size, alignment);
    return Location::Stack(-used_);
  }
  Location TakeFloats(RegisterSet floats, int32_t size_of_each) {
    return Take(floats.size() * size_of_each, size_of_each);
  }
  // Padded. If the stack's alignment is not enough, it is indirect, and needs AlignBlock.
  Location TakeBlock(size_t size, size_t alignment = 1) {
    const int32_t padded = AlignUp(static_cast<int32_t>(size), 8);
    const auto wanted = static_cast<int32_t>(alignment);
    if (wanted <= abi_.stack_alignment) return Take(padded, abi_.stack_alignment);
    return Location::Through(Take(padded + wanted, abi_.stack_alignment));
  }
  int32_t SizeWith(int32_t outgoing) const {
    return AlignUp(used_ + outgoing, abi_.stack_alignment);
  }

 private:
  const NativeAbi& abi_;
  int32_t used_;
};

// A callee's stack arguments, as a frame of `frame_size` bytes sees them.
inline Location Outgoing(Location location, int32_t frame_size) {
  return location.is_stack() ? location.Plus(-frame_size) : location;
}
inline Value Outgoing(Value value, int32_t frame_size) {
  for (Binding& binding : value.bindings())
    binding.location = Outgoing(binding.location, frame_size);
  return value;
}

}  // namespace gangway
