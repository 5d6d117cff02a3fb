// Compiled with optimisation, which is what keeps values in registers across a call.
#include "catch_with_registers.h"

#include <cstdint>

// The frame pointer and i386's ebx are left out, because a compiler may need them for itself.
#if defined(__x86_64__)
#define CORE_REGISTERS(X) X(rbx, 1) X(r12, 2) X(r13, 3) X(r14, 4) X(r15, 5)
#define FLOAT_REGISTERS(X)
#elif defined(__i386__)
#define CORE_REGISTERS(X) X(esi, 1) X(edi, 2)
#define FLOAT_REGISTERS(X)
#elif defined(__riscv)
#define CORE_REGISTERS(X) \
  X(s1, 1)                \
  X(s2, 2) X(s3, 3) X(s4, 4) X(s5, 5) X(s6, 6) X(s7, 7) X(s8, 8) X(s9, 9) X(s10, 10) X(s11, 11)
#define FLOAT_REGISTERS(X) X(fs0, 1) X(fs1, 2) X(fs2, 3) X(fs6, 4) X(fs11, 5)
#define IN_FLOAT "+f"
#else
#define IN_FLOAT "+w"
#define FLOAT_REGISTERS(X) \
  X(d8, 1) X(d9, 2) X(d10, 3) X(d11, 4) X(d12, 5) X(d13, 6) X(d14, 7) X(d15, 8)
#if defined(__arm__)
#define CORE_REGISTERS(X) X(r4, 1) X(r5, 2) X(r6, 3) X(r8, 4) X(r9, 5) X(r10, 6) X(r11, 7)
#else
#define CORE_REGISTERS(X) \
  X(x19, 1)               \
  X(x20, 2) X(x21, 3) X(x22, 4) X(x23, 5) X(x24, 6) X(x25, 7) X(x26, 8) X(x27, 9) X(x28, 10)
#endif
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define SET_CORE(name, n)                           \
  register uintptr_t name asm(#name) = 0x5eed0 + n; \
  asm volatile("" : "+r"(name));
#define SET_FLOAT(name, n)                   \
  register double name asm(#name) = 0.5 + n; \
  asm volatile("" : IN_FLOAT(name));
#define CHECK_CORE(name, n)      \
  asm volatile("" : "+r"(name)); \
  intact &= name == 0x5eed0 + n;
#define CHECK_FLOAT(name, n)         \
  asm volatile("" : IN_FLOAT(name)); \
  intact &= name == 0.5 + n;
// NOLINTEND(bugprone-macro-parentheses)

namespace gangway {

Outcome CatchWithRegisters(gangway_code stub, void* thread, void* method, void* argument) {
  CORE_REGISTERS(SET_CORE)
  FLOAT_REGISTERS(SET_FLOAT)
  try {
    reinterpret_cast<void (*)(void*, void*, void*, void*)>(stub)(thread, method, argument, nullptr);
    return Outcome::kReturned;
  } catch (const Thrown&) {
    bool intact = true;
    CORE_REGISTERS(CHECK_CORE)
    FLOAT_REGISTERS(CHECK_FLOAT)
    return intact ? Outcome::kCaught : Outcome::kCaughtWithWrongRegisters;
  }
}

}  // namespace gangway
