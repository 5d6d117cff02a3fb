// A closure's code is a callback in the cache. A closure in the client's own executable memory gets
// a jump to one, which is kept for the next closure at that address: nothing tells us of its end.
#include "closures.h"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <unordered_map>

#include <gangway/cached_callback.h>

#include "instruction_cache.h"
#include "machine.h"
#include "this_process.h"

namespace gangway::ffi {
namespace {

struct KnownClosure {
  CachedCallback callback;
  bool is_allocated_here = false;
};

constinit std::mutex closures_mutex;

// Use it under the mutex. It is never destroyed, as closures may be called while the process exits.
std::unordered_map<void*, KnownClosure>& KnownClosures() {
  static constinit std::unordered_map<void*, KnownClosure>* known = nullptr;
  if (!known) known = new std::unordered_map<void*, KnownClosure>;
  return *known;
}

// They are added after the cache's, so a fork takes this lock first, as the code below does.
[[gnu::constructor]] void GuardClosuresAgainstForks() {
  const auto unlock = [] { closures_mutex.unlock(); };
  os::AddForkHooks({[] { closures_mutex.lock(); }, unlock, unlock});
}

// Empty if there is no room for one.
CachedCallback ReserveCallback() {
  CodeCache* const cache = SharedCache();
  if (!cache) return {};
  Result<CachedCallback> callback = CachedCallback::Reserve(*cache);
  return callback ? *std::move(callback) : CachedCallback();
}

void InstallJump(void* closure, void* code, uintptr_t destination) {
  WriteJump(closure, destination);
  os::FlushInstructionCache({static_cast<uint8_t*>(closure), FFI_TRAMPOLINE_SIZE});
  if (!code || code == closure) return;
  os::FlushInstructionCache({static_cast<uint8_t*>(code), FFI_TRAMPOLINE_SIZE});
}

// Clients may change these fields after preparing, so they are read on every call.
void RunClosure(void* /*thread*/, void* data, void* result, void** arguments) {
  const auto* closure = static_cast<const ffi_closure*>(data);
  closure->fun(closure->cif, result, arguments, closure->user_data);
}

}  // namespace

ffi_status AimClosure(void* closure, void* code, const ffi_cif* cif,
                      PointersFunction* handler) try {
  if (!closure || !cif) return FFI_BAD_TYPEDEF;
  const FoundStub stub = StubFor(*cif, Direction::kClosure);
  if (!stub.code) return stub.status;
  const std::lock_guard lock(closures_mutex);
  KnownClosure& known = KnownClosures()[closure];
  if (!known.callback) known.callback = ReserveCallback();
  if (!known.callback.Aim(*stub.code, {reinterpret_cast<void (*)()>(handler), closure})) {
    return FFI_BAD_ABI;
  }
  if (!known.is_allocated_here) InstallJump(closure, code, known.callback.entry());
  return FFI_OK;
} catch (const std::exception&) {
  return FFI_BAD_ABI;
}

}  // namespace gangway::ffi

void* ffi_closure_alloc(size_t size, void** code) try {
  using namespace gangway::ffi;
  if (!code) return nullptr;
  gangway::CachedCallback callback = ReserveCallback();
  std::unique_ptr<void, void (*)(void*)> closure(
      std::calloc(std::max(size, sizeof(ffi_closure)), 1), std::free);
  if (!callback || !closure) return nullptr;
  void* const entry = callback.As<void>();
  const std::lock_guard lock(closures_mutex);
  KnownClosures()[closure.get()] = {std::move(callback), true};
  *code = entry;
  return closure.release();
} catch (const std::exception&) {
  return nullptr;
}

void ffi_closure_free(void* closure) {
  using namespace gangway::ffi;
  if (!closure) return;
  {
    const std::lock_guard lock(closures_mutex);
    KnownClosures().erase(closure);
  }
  std::free(closure);
}

ffi_status ffi_prep_closure_loc(ffi_closure* closure, ffi_cif* cif,
                                void (*fun)(ffi_cif*, void*, void**, void*), void* user_data,
                                void* codeloc) {
  return gangway::ffi::PrepareClosure(closure, cif, fun, user_data, codeloc,
                                      gangway::ffi::RunClosure);
}

ffi_status ffi_prep_closure(ffi_closure* closure, ffi_cif* cif,
                            void (*fun)(ffi_cif*, void*, void**, void*), void* user_data) {
  return gangway::ffi::PrepareClosure(closure, cif, fun, user_data, closure,
                                      gangway::ffi::RunClosure);
}
