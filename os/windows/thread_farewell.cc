// The loader calls this module's TLS callbacks as each thread ends. A fibre-local slot would not
// do: its callback runs when a fibre is deleted, on whichever thread does that.
#include "this_thread.h"

#include <atomic>

#include "windows/win32.h"

namespace gangway::os {
namespace {

constinit std::atomic<DWORD> farewell_slot = TLS_OUT_OF_INDEXES;

void NTAPI RunFarewell(void* /*module*/, DWORD reason, void* /*reserved*/) {
  const DWORD slot = farewell_slot;
  if (slot == TLS_OUT_OF_INDEXES) return;
  if (reason == DLL_PROCESS_DETACH) TlsFree(farewell_slot.exchange(TLS_OUT_OF_INDEXES));
  if (reason != DLL_THREAD_DETACH) return;
  if (auto* farewell = static_cast<ThreadFarewell*>(TlsGetValue(slot))) {
    TlsSetValue(slot, nullptr);
    farewell->run(farewell->argument);
  }
}

// They run in the order of their sections' names. The C runtime's come later, and free whatever
// thread-local storage a farewell brings back by using it.
[[gnu::used, gnu::section(".CRT$XLB")]] const PIMAGE_TLS_CALLBACK kFarewellCallback = RunFarewell;

}  // namespace

void SetThreadFarewell(ThreadFarewell& farewell) {
  if (DWORD none = TLS_OUT_OF_INDEXES; farewell_slot == none) {
    const DWORD slot = TlsAlloc();
    if (!farewell_slot.compare_exchange_strong(none, slot)) TlsFree(slot);
  }
  TlsSetValue(farewell_slot, &farewell);
}

}  // namespace gangway::os
