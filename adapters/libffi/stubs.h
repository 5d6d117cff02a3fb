// The stubs of the signatures that the process has used. A cif is never freed, so they all stay.
#pragma once

#include <ffi.h>

#include <gangway/code_cache.h>

namespace gangway::ffi {

enum class Direction : uint8_t { kCall, kClosure };

// A call's stub, and a closure's handler, in the `pointers` entry. For a stub, `data` points to the
// function to call.
using PointersFunction = void(void* no_thread, void* data, void* result, void** arguments);

struct FoundStub {
  const Code* code = nullptr;
  ffi_status status = FFI_OK;  // Why there is no code.
};

// For a known signature it takes no lock and allocates nothing.
FoundStub StubFor(const ffi_cif& cif, Direction direction) noexcept;

// Null if the system refuses executable memory.
CodeCache* SharedCache();

}  // namespace gangway::ffi
