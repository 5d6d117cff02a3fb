// Assembles a counted loop around a call, for the machine that it runs on.
#pragma once

#include <memory>
#include <vector>

#include <gangway/code_cache.h>

#include "plan/call_sides.h"

namespace gangway::bench {

struct GeneratedLoop {
  // It copies `slots` into its frame, where a JIT keeps references across safepoints.
  void operator()(size_t count, void* thread, const void* method, void* const* slots) const {
    using Function = void (*)(size_t, void*, const void*, void* const*);
    reinterpret_cast<Function>(code.entry() + entry)(count, thread, method, slots);
  }

  Code code;
  size_t entry;
};

class LoopBuilder {
 public:
  static constexpr int kSlotCount = 8;

  // The body keeps `preserved`, and may write `body_frame_size` bytes at the stack pointer.
  LoopBuilder(const std::variant<Register, Segment>& thread, RegisterSet preserved,
              int32_t body_frame_size);

  Register method() const { return method_; }
  RegisterSet free_registers() const;
  int32_t slot_offset(int index) const { return body_frame_size_ + index * abi_.word(); }

  GeneratedLoop AroundFragment(const Fragment& fragment);
  // Passes `arguments` as `stub` wants them, and calls the code whose address is in `code_slot`.
  GeneratedLoop AroundStub(const RuntimeSide& stub, std::span<const Place> arguments,
                           int code_slot);

 private:
  Location InFrame(int64_t offset) const { return Location::Stack(offset - frame_size_); }
  void EmitHead();
  void EmitTail();
  GeneratedLoop Install(const Fragment& body);

  const NativeAbi& abi_;
  const std::unique_ptr<MacroAssembler> masm_;
  const std::variant<Register, Segment> thread_;
  Register method_;
  Register counter_;
  const int32_t body_frame_size_;
  int32_t frame_size_ = 0;
  Label body_{};
};

}  // namespace gangway::bench
