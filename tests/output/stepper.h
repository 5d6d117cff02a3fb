// Interrupts a range of code before each of its instructions, as a profiler's signal might.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <gangway/host_target.h>

namespace gangway {

// Of arm64's or RISC-V's, by its first byte.
constexpr uint32_t InstructionSize(uint8_t first) {
  return kHostTarget == Target::kRiscv64 && (first & 3) != 3 ? 2 : 4;
}

struct CodeRange {
  uintptr_t start = 0;
  uintptr_t size = 0;

  bool Contains(uintptr_t pc) const { return pc - start < size; }
};

// On x86 the trap flag stops at an instruction each time that it runs. On arm64 and RISC-V a
// breakpoint stops at it the first time. 32-bit ARM never stops: its tables only describe calls.
class Stepper {
 public:
  // `on_step` runs in a signal handler. One stepper exists at a time.
  Stepper(std::vector<CodeRange> ranges, std::function<void(uintptr_t pc)> on_step);
  Stepper(const Stepper&) = delete;
  ~Stepper();

  // Stepping pauses when control leaves the ranges, so call this before entering or returning.
  static void Resume();
  static void Pause();

 private:
  friend struct TrapHandler;

  std::vector<CodeRange> ranges_;
  std::function<void(uintptr_t)> on_step_;
};

}  // namespace gangway
