#pragma once

#include "stubs.h"

namespace gangway::ffi {

// Makes a call of the closure's code run `handler`, with the closure as its data. Every kind of
// closure starts with FFI_TRAMPOLINE_SIZE bytes. `code` is where the client will call it.
ffi_status AimClosure(void* closure, void* code, const ffi_cif* cif, PointersFunction* handler);

// Aims a closure of any kind, and fills in its fields.
template <typename Closure>
ffi_status PrepareClosure(Closure* closure, ffi_cif* cif, decltype(Closure::fun) function,
                          void* user_data, void* code, PointersFunction* handler) {
  const ffi_status status = AimClosure(closure, code, cif, handler);
  if (status != FFI_OK) return status;
  closure->cif = cif;
  closure->fun = function;
  closure->user_data = user_data;
  return FFI_OK;
}

}  // namespace gangway::ffi
