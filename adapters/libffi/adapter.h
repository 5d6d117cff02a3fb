// What the adapter's files give each other. A cif's types are reduced to how a call passes them,
// which names a table of moves for the generic stubs. A closure is a trampoline to one of those.
#pragma once

#include <ffi.h>

#include <cstddef>
#include <cstdint>

#include <gangway/call.h>

namespace gangway::ffi {

inline constexpr ffi_status kNoMemory = FFI_BAD_ABI;  // libffi has no status for it.
inline constexpr size_t kMostNesting = 256;  // A type that is deeper is taken to contain itself.

// Lays the type out if it has no size yet, which threads may do at once. False if it is empty.
bool HasSize(ffi_type& type, size_t depth = 0);

// One of a few forms of C type, with its numbers. The first forms are libffi's codes for scalars.
struct Passing {
  static constexpr uint16_t kMalformed = 0xffff;
  static constexpr size_t kLongestSpelling = 64;

  static Passing Of(ffi_type* type, ffi_abi abi, bool is_result);
  char* Spell(char* text) const;  // As a signature has it. It gives the end.

  uint16_t form = 0;
  uint16_t alignment = 0;
  uint32_t count = 0;
};

struct FoundTable {
  gangway_prepared* table = nullptr;
  ffi_status status = FFI_OK;  // Why there is none.
  bool is_kept = true;         // For good. If not, the caller frees it. A closure's always is.
};

// It takes no lock, and for a signature that is kept it allocates nothing.
FoundTable TableFor(const ffi_cif& cif, bool is_closure);

// Where one trampoline finds its closure's record.
struct alignas(16) Slot {
  void* record;
  Slot* next_free;
};

// One thread at a time may take or return one. Null if the system refuses more memory.
Slot* TakeSlot();
void ReturnSlot(Slot* slot);
void* TrampolineOf(Slot* slot);
Slot* SlotOf(void* code);  // Null if that is other code than a slot's trampoline.
// Fills the FFI_TRAMPOLINE_SIZE bytes at `code` with one that runs at any address.
void WriteTrampoline(char* code, const void* record);

// Makes a call of any kind of closure run `handler`. `code` is where the client will call it.
using Handler = void(void* no_thread, void* closure, void* result, void** arguments);
ffi_status AimClosure(void* closure, void* code, const ffi_cif* cif, Handler* handler);

template <typename Closure>
ffi_status PrepareClosure(Closure* closure, ffi_cif* cif, decltype(Closure::fun) function,
                          void* user_data, void* code, Handler* handler) {
  const ffi_status status = AimClosure(closure, code, cif, handler);
  if (status != FFI_OK) return status;
  closure->cif = cif;
  closure->fun = function;
  closure->user_data = user_data;
  return FFI_OK;
}

}  // namespace gangway::ffi
