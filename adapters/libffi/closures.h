#pragma once

#include "stubs.h"

namespace gangway::ffi {

// Makes a call of the closure's code run `handler`, with the closure as its data. Every kind of
// closure starts with FFI_TRAMPOLINE_SIZE bytes. `code` is where the client will call it.
ffi_status AimClosure(void* closure, void* code, const ffi_cif* cif, PointersFunction* handler);

}  // namespace gangway::ffi
