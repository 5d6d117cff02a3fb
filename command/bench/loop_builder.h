// Assembles a counted loop around a call, for the machine that it runs on.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <gangway/code_cache.h>

#include "plan/call_sides.h"

namespace gangway::bench {

// Puts code at the start of a cache line, near the natives.
Code InstallCode(std::span<const uint8_t> code);

struct GeneratedLoop {
  // It copies `slots` into its frame, where a JIT keeps references across safepoints.
  void operator()(size_t count, void* thread, const void* method, void* const* slots) const;

  Code code;
  size_t entry;
};

class LoopBuilder {
 public:
  static constexpr int kSlotCount = 8;

  // The body keeps `preserved`, and may write `body_frame_size` bytes at the stack pointer.
  LoopBuilder(const std::variant<Register, Segment>& thread, RegisterSet preserved,
              int32_t body_frame_size);

  // A register, unless the body preserves fewer than two.
  Location method() const { return method_; }
  RegisterSet free_registers() const;
  int32_t slot_offset(int index) const { return body_frame_size_ + index * abi_.word(); }
  // What lies `offset` bytes from the body's stack pointer.
  Location InFrame(int64_t offset) const { return Location::Stack(offset - frame_size_); }

  GeneratedLoop AroundFragment(const Fragment& fragment);
  // Makes the moves, and calls a copy of `stub`, or if that is empty the address that is given as
  // the method. Their sources are constants, slots, the thread and the method.
  GeneratedLoop AroundCall(std::vector<Move> moves, std::span<const uint8_t> stub,
                           const Value& result);

 private:
  void EmitHead();
  void EmitTail();
  GeneratedLoop Install(const Fragment& body, std::span<const uint8_t> stub);

  const NativeAbi& abi_;
  const std::unique_ptr<MacroAssembler> masm_;
  const std::variant<Register, Segment> thread_;
  const int32_t body_frame_size_;
  const RegisterSet saved_;
  const int32_t frame_size_;
  Location method_;
  Location counter_;
  Label body_{};
};

}  // namespace gangway::bench
