#include "background_thread.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <bit>
#include <cerrno>
#include <csignal>

#include "this_thread.h"

namespace gangway::os {

int BackgroundThread::Start(const char* name, void (*run)(void*), void* argument) {
  name_ = name;
  run_ = run;
  argument_ = argument;
  const auto enter = [](void* opaque) -> void* {
    const auto* self = static_cast<const BackgroundThread*>(opaque);
    prctl(PR_SET_NAME, self->name_);
    self->run_(self->argument_);
    return nullptr;
  };

  // The mask is inherited, so there is no moment at which the new thread could take a signal.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const int error = pthread_create(&thread, nullptr, enter, this);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) handle_ = std::bit_cast<uintptr_t>(thread);
  return error;
}

void BackgroundThread::Join() {
  const uintptr_t handle = handle_.exchange(0);
  const auto thread = std::bit_cast<pthread_t>(handle);
  if (handle == 0 || pthread_equal(thread, pthread_self()) != 0) return;
  const NoCancellation no_cancellation;
  pthread_join(thread, nullptr);
}

// It opens nothing, which would take a descriptor's number from under the program. A first thread
// that has ended has no working folder, but is still listed, and a folder has two links of its own.
bool BackgroundThread::AreAllThatIsLeft(unsigned count) {
  struct stat found;
  if (stat("/proc/self/task", &found) != 0 || found.st_nlink != 2 + 1 + count) return false;
  return stat("/proc/self/cwd", &found) != 0 && errno == ENOENT;
}

}  // namespace gangway::os
