// The birth and the end of threads.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include <gangway/trace.h>

#include "host_runtime.h"
#include "host_thread.h"
#include "text.h"

namespace gangway::host {
namespace {

constexpr size_t kSignalStackSize = 64 << 10;

constinit thread_local HostThread* current_thread = nullptr;

size_t GuardSize() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

pthread_key_t ExitKey();

// Libraries detach their own threads from destructors like this one, so it lets those run first.
void DetachAtExit(void* round) {
  static char last_round;
  if (!current_thread) return;
  if (round != &last_round) {
    pthread_setspecific(ExitKey(), &last_round);
  } else if (const Status detached = current_thread->host().DetachThread(); !detached) {
    Fatal("thread " + Quoted(current_thread->name()) + " ended: " + detached.error().message);
  }
}

pthread_key_t ExitKey() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    if (pthread_key_create(&made, DetachAtExit) != 0) Fatal("the process has no thread key left");
    return made;
  }();
  return key;
}

void SetCurrent(HostThread* thread) {
  current_thread = thread;
  pthread_setspecific(ExitKey(), thread);
}

}  // namespace

Thread* Thread::Current() { return current_thread; }

HostThread::HostThread(HostRuntime& runtime, std::string name, bool is_daemon, uint32_t lock_id)
    : thread_name(std::move(name)),
      daemon(is_daemon),
      locals(runtime.options.checked),
      runtime_(runtime),
      heap_(runtime.heap()),
      checked_(runtime.options.checked),
      uses_membarrier_(runtime.options.transition == Transition::kMembarrier),
      collect_bit_(runtime.options.collect_at_every_safepoint ? kCollectBit : 0) {
  env_.functions = &JniFunctions();
  lock_id_ = lock_id;
  errno_address_ = &errno;
  SetSuspendFlag(false);
}

void HostThread::Init() {
  const ScopedTrace trace("Thread::Init");
  InitStack();
  InitSignalStack();
  InitEntryPoints();
  {
    const ScopedTrace hook("InitInterpreterTls");
    if (runtime_.options.on_attach) runtime_.options.on_attach(*this);
  }
  const ScopedTrace registration("ThreadList::Register");
  runtime_.threads.Register(*this);
}

// Without /proc the main thread's bounds are unknown, and stay empty.
void HostThread::InitStack() {
  const ScopedTrace trace("InitStackHwm");
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* low = nullptr;
  size_t size = 0;
  if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
    stack_bounds = {static_cast<const std::byte*>(low), size};
  }
  pthread_attr_destroy(&attributes);
}

// Lets a handler report an overflow in native code. A thread that has such a stack keeps it.
void HostThread::InitSignalStack() {
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
  void* memory = mmap(nullptr, GuardSize() + kSignalStackSize, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return;
  signal_stack_ = static_cast<std::byte*>(memory) + GuardSize();
  stack = {.ss_sp = signal_stack_, .ss_flags = 0, .ss_size = kSignalStackSize};
  if (mprotect(signal_stack_, kSignalStackSize, PROT_READ | PROT_WRITE) == 0) {
    sigaltstack(&stack, nullptr);
  }
}

void HostThread::FreeSignalStack() {
  if (!signal_stack_) return;
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) == 0 && stack.ss_sp == signal_stack_) {
    stack.ss_flags = SS_DISABLE;
    if (sigaltstack(&stack, nullptr) != 0) return;  // A handler is running on it.
  }
  munmap(static_cast<std::byte*>(signal_stack_) - GuardSize(), GuardSize() + kSignalStackSize);
}

bool HostRuntime::PrepareOutOfMemory(HostThread& thread) {
  if (out_of_memory) return true;
  thread.Raise("java/lang/OutOfMemoryError", "the heap is full");
  Object* none = nullptr;
  out_of_memory.compare_exchange_strong(none, thread.exception());
  thread.SetException(nullptr);
  return out_of_memory != nullptr;
}

Result<HostThread*> HostRuntime::AttachThread(std::string_view name, bool is_daemon,
                                              bool even_if_closed) {
  if (current_thread) {
    return Error{"this thread is already attached, as " + Quoted(current_thread->name())};
  }
  const ScopedTrace trace("Thread::Attach");
  HostThread* thread = nullptr;
  {
    const ScopedTrace birth("Thread birth");
    const Result<uint32_t> id = threads.Admit(even_if_closed);
    if (!id) return id.error();
    thread = new HostThread(
        *this, name.empty() ? "thread-" + std::to_string(*id) : std::string(name), is_daemon, *id);
    SetTraceThreadName(thread->name());
    thread->Init();
  }
  SetCurrent(thread);
  linker.FollowTrace();
  thread->BecomeRunnable();
  if (PrepareOutOfMemory(*thread)) return thread;
  const Status detached = DetachThread();
  return detached ? Error{"the heap has no room for its first object"} : detached.error();
}

Status HostRuntime::DetachThread() {
  HostThread* thread = current_thread;
  if (!thread || &thread->host() != this) return Error{"this thread is not attached"};
  if (thread->HasFrames()) return Error{"a thread cannot detach while it has frames or roots"};
  const ScopedTrace trace("Thread::Detach");
  thread->FreeSignalStack();
  if (threads.is_halted()) {
    // It can never be runnable again, so it leaves its record behind.
    thread->BecomeNative();
    SetCurrent(nullptr);
    return {};
  }
  if (!thread->is_runnable()) thread->BecomeRunnable();
  if (options.on_detach) options.on_detach(*thread);
  thread->ReleaseMonitors();
  SetCurrent(nullptr);
  threads.Unregister(std::unique_ptr<HostThread>(thread));
  return {};
}

Status HostRuntime::ShutDown() {
  if (current_thread && &current_thread->host() == this) {
    if (Status detached = DetachThread(); !detached) return detached;
  }
  threads.Close();
  // The caller may belong to another runtime, which must not wait for it meanwhile.
  HostThread* const other = current_thread;
  std::optional<ScopedNative> away;
  if (other) away.emplace(*other);
  SetCurrent(nullptr);
  Status done;
  std::call_once(shut_down_, [&] {
    if (threads.Drain() || libraries.empty()) return;
    const Result<HostThread*> thread = AttachThread("shutdown", false, true);
    if (thread) libraries.UnloadAll(**thread);
    done = thread ? DetachThread() : thread.error();
  });
  SetCurrent(other);
  return done;
}

}  // namespace gangway::host
