// Generated code as bytes, with its unwind events, its calls and the map of its frame.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <gangway/layout.h>
#include <gangway/register.h>
#include <gangway/target.h>

namespace gangway {

// A change to the frame, in force from `code_offset` on. The CFA is the caller's stack pointer
// before the call.
struct UnwindEvent {
  enum class Kind : uint8_t {
    kFrameSize,  // The CFA is `value` bytes above the stack pointer.
    kSaved,      // The caller's `reg` is at CFA + `value`. On ARM, a float register means its pair.
    kRestored,   // The caller's `reg` is in the register again.
    kReturnSigned,  // The return address is signed if `value` is 1, and plain again if it is 0.
    // The CFA is `value` bytes above `reg`, until the next kFrameSize. The stack pointer may go
    // lower. For x86_64-windows it starts at `reg`, and for arm64-windows `reg` is x29.
    kFrameBase,
  };

  uint32_t code_offset = 0;
  Kind kind = Kind::kFrameSize;
  Register reg;
  int32_t value = 0;

  friend bool operator==(const UnwindEvent&, const UnwindEvent&) = default;
};

// One call, and what the frame's result slot holds during it.
struct Safepoint {
  uint32_t return_offset = 0;
  ResultState result = ResultState::kNone;

  friend bool operator==(const Safepoint&, const Safepoint&) = default;
};

// Where a named step of the recipe starts.
struct Phase {
  uint32_t code_offset = 0;
  std::string_view name;

  friend bool operator==(const Phase&, const Phase&) = default;
};

// The stack map, with the meanings of gangway_stub in <gangway/method_table.h>. All zero for code
// that publishes no frame.
struct FrameMap {
  uint32_t root_count = 0;
  int32_t result_offset = 0;
  int32_t caller_offset = 0;
  int32_t return_offset = 0;
  uint32_t spilled_registers = 0;
  int32_t spill_offset = 0;

  friend bool operator==(const FrameMap&, const FrameMap&) = default;
};

// A function that runs wherever it is copied. It reaches everything through the thread and the
// method, so it has no relocations.
struct CodeBlob {
  Target target = kUnsetTarget;
  std::vector<uint8_t> code;
  uint32_t slow_offset = 0;  // The fast path ends here, and the slow paths follow.
  std::vector<UnwindEvent> unwind;
  std::vector<Safepoint> safepoints;
  std::vector<Phase> phases;  // Only from Generator::StubWithPhases.
  FrameMap frame;

  friend bool operator==(const CodeBlob&, const CodeBlob&) = default;
};

}  // namespace gangway
