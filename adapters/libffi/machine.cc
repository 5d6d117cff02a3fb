#include "machine.h"

#include <cstring>

namespace gangway::ffi {

// Each starts with a landing pad where the machine has one, and changes no argument register.
void WriteJump(void* code, uintptr_t destination) {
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
