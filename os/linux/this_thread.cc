#include "this_thread.h"

#include <link.h>
#include <pthread.h>
#include <sys/mman.h>

#include <csignal>
#include <utility>

#include <gangway/callback.h>

#include "linux/mapping.h"

namespace gangway::os {
namespace {

constexpr size_t kSignalStackSize = 64 << 10;  // A guard page lies below it.

}  // namespace

std::span<const std::byte> ThreadStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  size_t size = 0;
  const bool is_known = pthread_attr_getstack(&attributes, &low, &size) == 0;
  pthread_attr_destroy(&attributes);
  return {static_cast<const std::byte*>(low), is_known ? size : 0};
}

std::span<const std::byte> ActiveSignalStack() {
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK)) return {};
  return {static_cast<const std::byte*>(stack.ss_sp), stack.ss_size};
}

void SignalStack::Install() {
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
  void* mapping = mmap(nullptr, PageSize() + kSignalStackSize, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) return;
  memory_ = static_cast<std::byte*>(mapping) + PageSize();
  stack = {.ss_sp = memory_, .ss_flags = 0, .ss_size = kSignalStackSize};
  if (mprotect(memory_, kSignalStackSize, PROT_READ | PROT_WRITE) == 0) {
    sigaltstack(&stack, nullptr);
  }
}

void SignalStack::Remove() {
  std::byte* const memory = std::exchange(memory_, nullptr);
  if (!memory) return;
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) == 0 && stack.ss_sp == memory) {
    stack.ss_flags = SS_DISABLE;
    if (sigaltstack(&stack, nullptr) != 0) return;  // A handler is running on it.
  }
  munmap(memory - PageSize(), PageSize() + kSignalStackSize);
}

namespace {

// The loader lists the program first. A library's variables may each be allocated when a thread
// first uses them, and demanding otherwise could keep the library from loading.
int IsInProgramsThreadBlock(dl_phdr_info* program, size_t /*size*/, void* variable) {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(variable) - reinterpret_cast<uintptr_t>(program->dlpi_tls_data);
  for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    if (segment.p_type == PT_TLS && offset < segment.p_memsz) return 1;
  }
  return -1;
}

}  // namespace

intptr_t FixedThreadOffset(const void* variable) {
  if (dl_iterate_phdr(IsInProgramsThreadBlock, const_cast<void*>(variable)) != 1) return 0;
  return gangway_static_tls_offset(variable);
}

NoCancellation::NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
NoCancellation::~NoCancellation() { pthread_setcancelstate(previous_, nullptr); }

}  // namespace gangway::os
