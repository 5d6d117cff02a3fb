// A closure from ffi_closure_alloc has no code in its first bytes, so its record ends in them. One
// in the client's own executable memory has its record apart, which is kept for the next closure at
// that address: nothing tells us of its end.
#include <pthread.h>
#include <search.h>

#include <algorithm>
#include <cstdlib>

#include "adapter.h"
#include "align.h"

namespace gangway::ffi {
namespace {

// A gangway_generic_callback, with a use for the two fields that a critical upcall does not read.
struct Record {
  gangway_code stub;
  Handler* handler;
  void* closure;
  Slot* slot;
  volatile uintptr_t seal;  // Tells a closure that was allocated here.
  const gangway_prepared* table;
};
static_assert(offsetof(Record, closure) == offsetof(gangway_callback, data) &&
              offsetof(Record, table) == offsetof(gangway_generic_callback, prepared));

constexpr size_t kRecordToClosure = AlignUp(sizeof(Record) - FFI_TRAMPOLINE_SIZE, 8);
static_assert(offsetof(Record, seal) >= kRecordToClosure);

Record* RecordBefore(void* closure) {
  return reinterpret_cast<Record*>(static_cast<char*>(closure) - kRecordToClosure);
}

uintptr_t SealOf(const void* closure) { return reinterpret_cast<uintptr_t>(closure) ^ 0xd6e8feb9; }

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // For slots, and for these:
void* records_apart = nullptr;

void Lock() { pthread_mutex_lock(&mutex); }
void Unlock() { pthread_mutex_unlock(&mutex); }
[[gnu::constructor]] void GuardClosuresAgainstForks() { pthread_atfork(Lock, Unlock, Unlock); }

int CompareRecords(const void* a, const void* b) {
  const void* const left = static_cast<const Record*>(a)->closure;
  const void* const right = static_cast<const Record*>(b)->closure;
  return left < right ? -1 : left > right ? 1 : 0;
}

Record* Seal(Slot* slot) {
  auto* const record = static_cast<Record*>(slot->record);
  record->closure = reinterpret_cast<char*>(record) + kRecordToClosure;
  record->slot = slot;
  record->seal = SealOf(record->closure);
  return record;
}

// Null if it is the client's own. A client may have cleared one that was allocated here.
Record* AllocatedRecordOf(void* closure, void* code) {
  if (RecordBefore(closure)->seal == SealOf(closure)) return RecordBefore(closure);
  Slot* const slot = code && code != closure ? SlotOf(code) : nullptr;
  return slot && slot->record == RecordBefore(closure) ? Seal(slot) : nullptr;
}

// libffi may let one allocation hold several closures. Here each has one trampoline, and the code
// after it is that of other closures.
bool IsAmongTrampolines(void* code) {
  return SlotOf(static_cast<char*>(code) - reinterpret_cast<uintptr_t>(code) % sizeof(Slot));
}

// Null if there is no memory.
Record* WriteIntoClientsMemory(void* closure, void* code) {
  auto* const fresh = static_cast<Record*>(std::calloc(1, sizeof(Record)));
  if (!fresh) return nullptr;
  fresh->closure = code ? code : closure;  // As libffi does, it reads the fields where it runs.
  Lock();
  auto* const* const node = static_cast<Record**>(tsearch(fresh, &records_apart, CompareRecords));
  Record* const record = node ? *node : nullptr;
  Unlock();
  if (record != fresh) std::free(fresh);
  if (!record) return nullptr;
  WriteTrampoline(static_cast<char*>(closure), record);
  for (char* const view : {static_cast<char*>(closure), static_cast<char*>(code)}) {
    if (view) __builtin___clear_cache(view, view + FFI_TRAMPOLINE_SIZE);
  }
  return record;
}

// Clients may change the function and its data after preparing, so they are read on every call.
void RunClosure(void* /*thread*/, void* data, void* result, void** arguments) {
  const auto* closure = static_cast<const ffi_closure*>(data);
  closure->fun(closure->cif, result, arguments, closure->user_data);
}

}  // namespace

ffi_status AimClosure(void* closure, void* code, const ffi_cif* cif, Handler* handler) {
  if (!closure || !cif) return FFI_BAD_TYPEDEF;
  const FoundTable found = TableFor(*cif, /*is_closure=*/true);
  if (!found.table) return found.status;
  Record* record = AllocatedRecordOf(closure, code);
  if (!record && code && IsAmongTrampolines(code)) return FFI_BAD_ABI;
  if (!record) record = WriteIntoClientsMemory(closure, code);
  if (!record) return kNoMemory;
  record->stub = gangway_prepared_stub(found.table)->code;
  record->handler = handler;
  record->table = found.table;
  return FFI_OK;
}

}  // namespace gangway::ffi

using namespace gangway::ffi;

void* ffi_closure_alloc(size_t size, void** code) {
  if (!code || size > PTRDIFF_MAX) return nullptr;
  void* const bytes = std::calloc(kRecordToClosure + std::max(size, sizeof(ffi_closure)), 1);
  Lock();
  Slot* const slot = bytes ? TakeSlot() : nullptr;
  Unlock();
  if (!slot) return std::free(bytes), nullptr;
  slot->record = bytes;
  *code = TrampolineOf(slot);
  return Seal(slot)->closure;
}

void ffi_closure_free(void* closure) {
  if (!closure) return;
  const Slot* const slot = SlotOf(closure);  // libffi takes the code's address too.
  Record* const record = slot ? static_cast<Record*>(slot->record) : RecordBefore(closure);
  record->seal = 0;
  Lock();
  if (record->slot) ReturnSlot(record->slot);  // Clearing a closure loses it.
  Unlock();
  std::free(record);
}

ffi_status ffi_prep_closure_loc(ffi_closure* closure, ffi_cif* cif, decltype(ffi_closure::fun) fun,
                                void* user_data, void* codeloc) {
  return PrepareClosure(closure, cif, fun, user_data, codeloc, RunClosure);
}

ffi_status ffi_prep_closure(ffi_closure* closure, ffi_cif* cif, decltype(ffi_closure::fun) fun,
                            void* user_data) {
  return ffi_prep_closure_loc(closure, cif, fun, user_data, closure);
}
