#include "gdb_symbol.h"

#include <mutex>
#include <utility>

namespace gangway::jit_internal {

struct GdbDescriptor {
  enum Action : uint32_t { kNone, kRegister, kUnregister };

  uint32_t version;
  Action action;
  GdbEntry* subject;
  GdbEntry* first;
};

// gdb finds these two by name. They are weak, so that a program can link another JIT too.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak, gnu::used]] GdbDescriptor __jit_debug_descriptor = {1};
[[gnu::weak, gnu::used, gnu::noinline]] void __jit_debug_register_code() {
  asm volatile("" ::: "memory");
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

// Taken only under a cache's lock, so a fork never finds it held.
constinit std::mutex list_mutex;

void Announce(GdbDescriptor::Action action, GdbEntry& entry) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.subject = &entry;
  __jit_debug_register_code();
}

}  // namespace

GdbSymbol::GdbSymbol(std::string_view name, std::span<const uint8_t> code,
                     std::span<const UnwindEvent> unwind)
    : object_(WriteSymbolFile(name, code, unwind)),
      entry_{.object = object_.data(), .object_size = object_.size()} {
  const std::lock_guard lock(list_mutex);
  entry_.next = std::exchange(__jit_debug_descriptor.first, &entry_);
  if (entry_.next) entry_.next->previous = &entry_;
  Announce(GdbDescriptor::kRegister, entry_);
}

GdbSymbol::~GdbSymbol() {
  const std::lock_guard lock(list_mutex);
  (entry_.previous ? entry_.previous->next : __jit_debug_descriptor.first) = entry_.next;
  if (entry_.next) entry_.next->previous = entry_.previous;
  Announce(GdbDescriptor::kUnregister, entry_);
}

}  // namespace gangway::jit_internal
