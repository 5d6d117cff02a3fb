#include "fork.h"

#include <atomic>
#include <utility>

#include "failures.h"
#include "host_runtime.h"
#include "this_process.h"
#include "threads/host_thread.h"

namespace gangway::host {

// Nothing here has a constructor or a destructor to run, as a runtime may be a static variable.
class Forks {
 public:
  static void Add(ForkSafeMutex& mutex) {
    const std::lock_guard lock(lists_mutex_);
    mutex.next_ = std::exchange(mutexes_, &mutex);
    mutex.link_ = &mutexes_;
    if (mutex.next_) mutex.next_->link_ = &mutex.next_;
  }

  static void Remove(ForkSafeMutex& mutex) {
    const std::lock_guard lock(lists_mutex_);
    *mutex.link_ = mutex.next_;
    if (mutex.next_) mutex.next_->link_ = mutex.link_;
  }

  static void Add(HostRuntime& runtime) {
    const std::lock_guard lock(lists_mutex_);
    runtime.next_in_process = std::exchange(runtimes_, &runtime);
  }

  static void Remove(HostRuntime& runtime) {
    const std::lock_guard lock(lists_mutex_);
    HostRuntime** link = &runtimes_;
    while (*link != &runtime) link = &(*link)->next_in_process;
    *link = runtime.next_in_process;
  }

  // Threads that start together may each have added the hooks, so only the outermost call acts.
  static void Prepare() {
    if (depth_++ > 0) return;
    lists_mutex_.lock();
    for (ForkSafeMutex* mutex = mutexes_; mutex; mutex = mutex->next_) mutex->RefuseReentry();
    LockRank(ForkSafeMutex::kHookSwitch);
    for (HostRuntime* runtime = runtimes_; runtime; runtime = runtime->next_in_process) {
      runtime->threads.LockForFork(runtime->AttachedThread());
    }
    LockRank(ForkSafeMutex::kHeap);
    LockRank(ForkSafeMutex::kTable);
    ProcessMutex().lock();
  }

  static void ResumeInParent() {
    if (--depth_ > 0) return;
    ProcessMutex().unlock();
    for (ForkSafeMutex* mutex = mutexes_; mutex; mutex = mutex->next_) mutex->unlock();
    for (HostRuntime* runtime = runtimes_; runtime; runtime = runtime->next_in_process) {
      runtime->threads.UnlockAfterFork();
    }
    lists_mutex_.unlock();
  }

  static void ResumeInChild() {
    if (depth_ > 1) return ResumeInParent();
    for (HostRuntime* runtime = runtimes_; runtime; runtime = runtime->next_in_process) {
      HostThread* const survivor = runtime->AttachedThread();
      runtime->monitors.ForgetWaiters();
      runtime->threads.KeepOnly(survivor);
      runtime->libraries.KeepOnly(survivor);
      runtime->java_vm.ForgetUsers();
    }
    ResumeInParent();
  }

 private:
  static void LockRank(ForkSafeMutex::Rank rank) {
    for (ForkSafeMutex* mutex = mutexes_; mutex; mutex = mutex->next_) {
      if (mutex->rank_ == rank) mutex->lock();
    }
  }

  static constinit inline thread_local int depth_ = 0;
  static constinit inline std::mutex lists_mutex_;
  static constinit inline ForkSafeMutex* mutexes_ = nullptr;
  static constinit inline HostRuntime* runtimes_ = nullptr;
};

// A heap may be made before any runtime. Runtime::Create reports a failure to watch.
ForkSafeMutex::ForkSafeMutex(Rank rank) : rank_(rank) {
  static_cast<void>(WatchForForks());
  Forks::Add(*this);
}

ForkSafeMutex::~ForkSafeMutex() { Forks::Remove(*this); }

void ForkSafeMutex::RefuseReentry() const {
  if (calling_out_.load(std::memory_order_relaxed) != std::this_thread::get_id()) return;
  Fatal("a root visitor, a ClassSource or Heap::DescribeClass called the runtime, or forked");
}

std::mutex& ProcessMutex() {
  static constinit std::mutex mutex;
  return mutex;
}

Status WatchForForks() {
  static constinit std::atomic<bool> is_watching = false;
  if (is_watching) return {};
  if (!os::AddForkHooks({Forks::Prepare, Forks::ResumeInParent, Forks::ResumeInChild})) {
    return OutOfMemoryError();
  }
  is_watching = true;
  return {};
}

void AddToForks(HostRuntime& runtime) { Forks::Add(runtime); }
void RemoveFromForks(HostRuntime& runtime) { Forks::Remove(runtime); }

}  // namespace gangway::host
