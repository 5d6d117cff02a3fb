#include <stdexcept>

#include <gangway/callback.h>

#include "system.h"
#include "windows/win32.h"

namespace gangway::test {
namespace {

DWORD ThreadWordSlot() {
  static const DWORD slot = TlsAlloc();
  return slot;
}

}  // namespace

std::span<uint8_t> MapPages(size_t size, uintptr_t hint) {
  for (const uintptr_t address : {hint, uintptr_t{0}}) {
    void* pages = VirtualAlloc(reinterpret_cast<void*>(address), size, MEM_RESERVE | MEM_COMMIT,
                               PAGE_READWRITE);
    if (pages) return {static_cast<uint8_t*>(pages), size};
  }
  throw std::runtime_error("cannot map pages");
}

void ProtectPages(std::span<uint8_t> pages, Access access) {
  DWORD before = 0;
  if (!VirtualProtect(pages.data(), pages.size(),
                      access == Access::kExecute ? PAGE_EXECUTE_READ : PAGE_NOACCESS, &before)) {
    throw std::runtime_error("cannot protect pages");
  }
}

void UnmapPages(std::span<uint8_t> pages) { VirtualFree(pages.data(), 0, MEM_RELEASE); }

void SetThreadWord(uintptr_t value) {
  TlsSetValue(ThreadWordSlot(), reinterpret_cast<void*>(value));
}
intptr_t ThreadWordOffset(Target /*target*/) { return gangway_tls_slot_offset(ThreadWordSlot()); }

}  // namespace gangway::test
