#include "stepper.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>

namespace gangway {
namespace {

Stepper* active_stepper = nullptr;

}  // namespace

#if defined(__x86_64__) || defined(__i386__)

struct TrapHandler {
  static constexpr uintptr_t kTrapFlag = 0x100;
  static inline bool was_inside = false;

  static void Install() {}
  static void Remove() {}

#if defined(__x86_64__)
  static constexpr int kPc = REG_RIP;
  static uintptr_t Flags() { return __builtin_ia32_readeflags_u64(); }
  static void SetFlags(uintptr_t flags) { __builtin_ia32_writeeflags_u64(flags); }
#else
  static constexpr int kPc = REG_EIP;
  static uintptr_t Flags() { return __builtin_ia32_readeflags_u32(); }
  static void SetFlags(uintptr_t flags) { __builtin_ia32_writeeflags_u32(flags); }
#endif

  static void Handle(mcontext_t& context) {
    const uintptr_t pc = context.gregs[kPc];
    const bool inside = std::ranges::any_of(
        active_stepper->ranges_, [&](const CodeRange& range) { return range.Contains(pc); });
    if (inside) active_stepper->on_step_(pc);
    if (was_inside && !inside) context.gregs[REG_EFL] &= ~kTrapFlag;
    was_inside = inside;
  }
};

void Stepper::Resume() { TrapHandler::SetFlags(TrapHandler::Flags() | TrapHandler::kTrapFlag); }
void Stepper::Pause() { TrapHandler::SetFlags(TrapHandler::Flags() & ~TrapHandler::kTrapFlag); }

#elif defined(__aarch64__) || defined(__riscv)

struct TrapHandler {
#ifdef __riscv
  using Unit = uint16_t;
  static constexpr Unit kBreakpoint = 0x9002;
  static uintptr_t Pc(const mcontext_t& context) { return context.__gregs[REG_PC]; }
#else
  using Unit = uint32_t;
  static constexpr Unit kBreakpoint = 0xd4200000;
  static uintptr_t Pc(const mcontext_t& context) { return context.pc; }
#endif
  static inline std::map<uintptr_t, Unit> originals;

  static void Patch(uintptr_t pc, Unit instruction) {
    *reinterpret_cast<Unit*>(pc) = instruction;
    __builtin___clear_cache(reinterpret_cast<char*>(pc), reinterpret_cast<char*>(pc + 4));
  }

  static void Install() {
    for (const auto& [start, size] : active_stepper->ranges_) {
      const uintptr_t page = start - start % getpagesize();
      if (mprotect(reinterpret_cast<void*>(page), start + size - page,
                   PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        std::abort();
      }
      for (uintptr_t pc = start; pc < start + size; pc += InstructionSize(originals[pc])) {
        originals[pc] = *reinterpret_cast<Unit*>(pc);
        Patch(pc, kBreakpoint);
      }
    }
  }

  static void Remove() {
    for (const auto& [pc, instruction] : originals) Patch(pc, instruction);
    originals.clear();
  }

  static void Handle(mcontext_t& context) {
    Patch(Pc(context), originals.at(Pc(context)));
    active_stepper->on_step_(Pc(context));
  }
};

void Stepper::Resume() {}
void Stepper::Pause() {}

#else

struct TrapHandler {
  static void Install() {}
  static void Remove() {}
  static void Handle(mcontext_t& /*context*/) { std::abort(); }
};

void Stepper::Resume() {}
void Stepper::Pause() {}

#endif

Stepper::Stepper(std::vector<CodeRange> ranges, std::function<void(uintptr_t)> on_step)
    : ranges_(std::move(ranges)), on_step_(std::move(on_step)) {
  active_stepper = this;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t*, void* context) {
    TrapHandler::Handle(static_cast<ucontext_t*>(context)->uc_mcontext);
  };
  sigaction(SIGTRAP, &action, nullptr);
  TrapHandler::Install();
}

Stepper::~Stepper() {
  TrapHandler::Remove();
  std::signal(SIGTRAP, SIG_DFL);
}

}  // namespace gangway
