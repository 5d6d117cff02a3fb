#include "fork_guard.h"

#include <utility>

#include "this_process.h"
#include "waiting.h"

namespace gangway::jit_internal {
namespace {

// These need no construction, since a cache may be a static object too.
constinit os::StaticMutex guards_mutex;  // Taken before any guard's own.
constinit ForkGuard* first_guard = nullptr;

// The earliest hooks run last before a fork. So a cache's lock is taken after those of the program,
// which may hold one of its own while it uses the cache.
[[gnu::constructor(101)]] void AddForkHooksEarly() { ForkGuard::CanGuard(); }

}  // namespace

bool ForkGuard::CanGuard() {
  static const bool has_hooks = os::AddForkHooks({BeforeFork, AfterFork, AfterForkInChild});
  return has_hooks;
}

ForkGuard::ForkGuard(std::mutex& mutex, CodeSpace& space, StubTable& table)
    : mutex_(mutex), space_(space), table_(table) {
  const std::lock_guard lock(guards_mutex);
  next_ = std::exchange(first_guard, this);
}

ForkGuard::~ForkGuard() {
  const std::lock_guard lock(guards_mutex);
  ForkGuard** link = &first_guard;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

void ForkGuard::BeforeFork() {
  guards_mutex.lock();
  for (ForkGuard* guard = first_guard; guard; guard = guard->next_) {
    guard->mutex_.lock();
    guard->space_.PrepareForFork();
  }
}

void ForkGuard::AfterFork() {
  for (ForkGuard* guard = first_guard; guard; guard = guard->next_) guard->mutex_.unlock();
  guards_mutex.unlock();
}

void ForkGuard::AfterForkInChild() {
  for (ForkGuard* guard = first_guard; guard; guard = guard->next_) guard->table_.ForgetSearches();
  AfterFork();
}

}  // namespace gangway::jit_internal
