// Steps by the trap flag. The handler runs on the guest's stack, so it also shows that generated
// code keeps nothing below its stack pointer.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>

#include "unwind_watch.h"
#include "windows/win32.h"

extern "C" uint64_t guest_flags;

namespace gangway::test {
namespace {

constexpr uint32_t kTrapFlag = 0x100;

struct Watched {
  const Machine* caller = nullptr;
  RegisterSet kept;
  uint64_t steps = 0;
  const char* fault = nullptr;  // The first.
} watched;

// A step costs as much as a whole call. GANGWAY_STEP_ONE_IN=1 steps them all.
class Sampler {
 public:
  ~Sampler() {
    if (steps != 0) std::printf("Unwound from %llu instructions\n", steps);
  }
  bool TakesNext() { return calls_++ % one_in_ == 0; }

  uint64_t steps = 0;

 private:
  const char* const setting_ = std::getenv("GANGWAY_STEP_ONE_IN");
  const uint64_t one_in_ = setting_ ? std::stoull(setting_) : 5;
  uint64_t calls_ = 0;
} sampler;

bool IsGenerated(DWORD64 address) {
  void* module = nullptr;
  return RtlPcToFileHeader(reinterpret_cast<void*>(address), &module) == nullptr;
}

// Windows takes a `jmp` out of its entry, or to its start, for a tail call. Wine does not.
bool LooksLikeTailCall(DWORD64 pc, DWORD64 base, const RUNTIME_FUNCTION& entry) {
  const uint64_t opcode = Peek(pc, 1);
  if (opcode != 0xeb && opcode != 0xe9) return false;
  const DWORD64 target = opcode == 0xeb ? pc + 2 + static_cast<int8_t>(Peek(pc + 1, 1))
                                        : pc + 5 + static_cast<int32_t>(Peek(pc + 1, 4));
  return target <= base + entry.BeginAddress || target >= base + entry.EndAddress;
}

bool HoldsCallersValue(const CONTEXT& context, Register reg) {
  const Machine& caller = *watched.caller;
  if (!reg.is_float()) return (&context.Rax)[reg.number()] == caller.Get(reg, 8);
  const M128A& value = context.FltSave.XmmRegisters[reg.number()];
  return value.Low == caller.Get(reg, 8) &&
         static_cast<uint64_t>(value.High) == caller.PreservedUpperHalf(reg);
}

// A binder has a stub's frame above its own.
const char* FaultOfUnwinding(CONTEXT context) {
  for (int depth = 0; context.Rip != AddressOf(Trap::kReturn); ++depth) {
    if (depth == 2 || !IsGenerated(context.Rip)) return "finds a wrong return address";
    DWORD64 base = 0;
    RUNTIME_FUNCTION* const entry = RtlLookupFunctionEntry(context.Rip, &base, nullptr);
    if (!entry) {  // Then it is a leaf, whose return address is on top of the stack.
      context.Rip = Peek(std::exchange(context.Rsp, context.Rsp + 8));
      continue;
    }
    if (LooksLikeTailCall(context.Rip, base, *entry)) return "would take a jump for an epilogue";
    void* data = nullptr;
    DWORD64 frame = 0;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context.Rip, entry, &context, &data, &frame, nullptr);
  }
  if (context.Rsp != watched.caller->sp) return "finds a wrong stack pointer";
  for (const Register reg : watched.kept) {
    if (!HoldsCallersValue(context, reg)) return "finds a wrong value of a preserved register";
  }
  return nullptr;
}

// Stepping ends at a trap or a native, and starts again with the Machine's next run.
LONG OnStep(EXCEPTION_POINTERS* exception) {
  if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP) {
    return EXCEPTION_CONTINUE_SEARCH;
  }
  CONTEXT& context = *exception->ContextRecord;
  context.EFlags &= ~kTrapFlag;
  if (!IsGenerated(context.Rip) || watched.fault) return EXCEPTION_CONTINUE_EXECUTION;
  context.EFlags |= kTrapFlag;
  ++watched.steps;
  watched.fault = FaultOfUnwinding(context);
  return EXCEPTION_CONTINUE_EXECUTION;
}

}  // namespace

UnwindWatch::UnwindWatch(const Machine& caller, RegisterSet kept) {
  [[maybe_unused]] static void* const handler = AddVectoredExceptionHandler(1, OnStep);
  watched = {};
  if (!sampler.TakesNext()) return;
  watched = {&caller, kept};
  guest_flags |= kTrapFlag;
}

UnwindWatch::~UnwindWatch() {
  guest_flags &= ~uint64_t{kTrapFlag};
  sampler.steps += watched.steps;
}

void UnwindWatch::Check() const {
  if (watched.caller && watched.steps == 0) throw std::runtime_error("no instruction was stepped");
  if (!watched.fault) return;
  throw std::runtime_error("unwinding from step " + std::to_string(watched.steps) + ' ' +
                           watched.fault);
}

}  // namespace gangway::test
