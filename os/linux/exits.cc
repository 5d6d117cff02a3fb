#include "this_thread.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>

#include "errors.h"

namespace gangway::os {
namespace {

pthread_key_t exit_key;
int exit_key_error = 0;

void MakeExitKey() {
  exit_key_error = pthread_key_create(
      &exit_key, [](void* function) { reinterpret_cast<void (*)()>(function)(); });
}

// A program's own `&exit` may be an entry of its linkage table.
uintptr_t AddressOfExit() {
  void* const in_library = dlsym(RTLD_NEXT, "exit");
  return in_library ? reinterpret_cast<uintptr_t>(in_library)
                    : reinterpret_cast<uintptr_t>(&std::exit);
}

bool ReturnsIntoExit(uintptr_t word, uintptr_t exit) {
  constexpr uint64_t kUnsignedBits = (uint64_t{1} << 39) - 1;  // Above them may lie a signature.
  constexpr uint64_t kLastReturn = 64;                         // `exit` is a few calls, no more.
  const auto offset = static_cast<uintptr_t>((word - exit) & kUnsignedBits);
  if (offset < 4 || offset > kLastReturn) return false;
  // The call is the function's last instruction, so the address after it is another's. A program
  // that is linked statically has no symbols to ask.
  Dl_info symbol{};
  return dladdr(reinterpret_cast<void*>(exit + offset - 2), &symbol) == 0 ||
         reinterpret_cast<uintptr_t>(symbol.dli_saddr) == exit;
}

}  // namespace

Status CallAtThreadExit(void (*function)()) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, MakeExitKey);
  const int error = exit_key_error != 0
                        ? exit_key_error
                        : pthread_setspecific(exit_key, reinterpret_cast<void*>(function));
  if (error != 0) return ErrnoError("cannot watch for the thread's end", error);
  return {};
}

// The C library has no call for this. A handler given to atexit runs too late, after the static
// variables that were made after it, and an unwinder stops at a function that has no tables. But
// `exit` never returns, so its return address is on the stack exactly while it runs.
__attribute__((no_sanitize("address", "thread"))) std::optional<bool> IsInsideExit() {
  constexpr uintptr_t kDeepest = 256 << 10;  // Of the destructors between `exit` and here.
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  std::span<const std::byte> stack = ActiveSignalStack();
  if (stack.empty()) stack = ThreadStack();
  const uintptr_t below = here - reinterpret_cast<uintptr_t>(stack.data());
  if (below >= stack.size()) return std::nullopt;
  const uintptr_t exit = AddressOfExit();
  const size_t count = std::min<uintptr_t>(stack.size() - below, kDeepest) / sizeof(uintptr_t);
  const auto* const words = reinterpret_cast<const volatile uintptr_t*>(here);
  for (size_t i = 0; i < count; ++i) {
    if (ReturnsIntoExit(words[i], exit)) return true;
  }
  return false;
}

}  // namespace gangway::os
