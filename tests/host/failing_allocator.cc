#include "failing_allocator.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

// Of the calling thread.
thread_local int64_t successes_left = 0;
thread_local int64_t failures_left = 0;
thread_local bool any_has_failed = false;

bool Fails() {
  if (failures_left == 0 || successes_left-- > 0) return false;
  --failures_left;
  return any_has_failed = true;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void* __real_malloc(size_t size);
extern "C" void* __real_calloc(size_t count, size_t size);
extern "C" void* __wrap_malloc(size_t size) { return Fails() ? nullptr : __real_malloc(size); }
extern "C" void* __wrap_calloc(size_t count, size_t size) {
  return Fails() ? nullptr : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

void* operator new(size_t size) {
  if (void* memory = __wrap_malloc(std::max<size_t>(size, 1))) return memory;
  throw std::bad_alloc();
}

void* operator new(size_t size, std::align_val_t alignment) {
  void* memory = nullptr;
  if (!Fails() && posix_memalign(&memory, static_cast<size_t>(alignment), size) == 0) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }

namespace gangway::host {

FailingAllocator::FailingAllocator(int64_t successes, int64_t failures) {
  successes_left = successes;
  failures_left = failures;
  any_has_failed = false;
}

FailingAllocator::~FailingAllocator() { failures_left = 0; }

bool FailingAllocator::has_failed() const { return any_has_failed; }

}  // namespace gangway::host
