// All that the adapter knows about the machine that it is built for.
#pragma once

#include <ffi.h>

#include <cstdint>
#include <cstring>

#include <gangway/host_target.h>

namespace gangway::ffi {

// What becomes of a result that is a complex number, where it is not as for a pair of floats.
enum class ComplexResult : uint8_t { kAsPair, kFloatsInCoreRegisters, kLongDoublesOnX87 };

struct Machine {
  // The convention of variadic functions. If it is not the default, it passes floats as integers.
  ffi_abi variadic_abi = FFI_DEFAULT_ABI;
  // In a structure up to this size, the registers depend on where each member lies.
  size_t largest_classified_by_offset = 0;
  // libffi makes every call as it would a variadic one, and ctypes relies on that.
  bool every_call_is_variadic = false;
  ComplexResult complex_result = ComplexResult::kAsPair;
};

#if defined(__x86_64__)
inline constexpr Machine kMachine = {.largest_classified_by_offset = 16,
                                     .every_call_is_variadic = true,
                                     .complex_result = ComplexResult::kLongDoublesOnX87};
#elif defined(__i386__)
inline constexpr Machine kMachine = {.complex_result = ComplexResult::kFloatsInCoreRegisters};
#elif defined(__arm__)
inline constexpr Machine kMachine = {.variadic_abi = FFI_SYSV};
#elif defined(__aarch64__)
inline constexpr Machine kMachine = {};
#else
#error "The libffi adapter needs x86, x86-64, ARMv7 or ARMv8"
#endif

constexpr bool Serves(ffi_abi abi) {
  // NOLINTNEXTLINE(misc-redundant-expression): they differ on ARM.
  return abi == FFI_DEFAULT_ABI || abi == kMachine.variadic_abi;
}

// Fills the FFI_TRAMPOLINE_SIZE bytes at `code` with a jump, which runs at any address. It starts
// with a landing pad where the machine has one, and changes no argument register.
inline void WriteJump(void* code, uintptr_t destination) {
  struct [[gnu::packed]] {
#if defined(__x86_64__)
    uint8_t start[10] = {0xf3, 0x0f, 0x1e, 0xfa, 0xff, 0x25, 0, 0, 0, 0};  // endbr64; jmp [rip]
    uintptr_t address;
#elif defined(__i386__)
    uint8_t start[5] = {0xf3, 0x0f, 0x1e, 0xfb, 0xb8};  // endbr32; mov eax, address
    uintptr_t address;
    uint8_t end[2] = {0xff, 0xe0};  // jmp eax
#elif defined(__arm__)
    uint32_t start = 0xe51ff004;  // ldr pc, [pc, #-4]. The client's address has no Thumb bit.
    uintptr_t address;
#elif defined(__aarch64__)
    uint32_t start[4] = {0xd503245f, 0x58000070, 0xd61f0200};  // bti c; ldr x16, address; br x16
    uintptr_t address;
#endif
  } const jump = {.address = destination};
  static_assert(sizeof(jump) <= FFI_TRAMPOLINE_SIZE);
  std::memcpy(code, &jump, sizeof(jump));
}

}  // namespace gangway::ffi
