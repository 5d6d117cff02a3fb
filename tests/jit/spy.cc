#include "spy.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/types.h>

#include <cerrno>
#include <new>

namespace gangway::test {

Spy& ThisThreadsSpy() {
  thread_local Spy spy;
  return spy;
}

namespace {

int Refuse(int error) {
  errno = error;
  return -1;
}

bool RequestFails() {
  Spy& spy = ThisThreadsSpy();
  ++spy.requests;
  return spy.requests >= spy.first_failure && spy.requests <= spy.last_failure;
}

// The reason to refuse a change to a mapping, or zero.
int ObjectionTo(int protection) {
  Spy& spy = ThisThreadsSpy();
  if ((protection & PROT_EXEC) != 0) {
    if (spy.refuses_executable_memory) return EACCES;
    if ((protection & PROT_WRITE) != 0) ++spy.writable_and_executable;
  }
  return RequestFails() || spy.refuses_pages ? ENOMEM : 0;
}

int Noted(int descriptor) {
  if (descriptor >= 0 && descriptor <= 2) ++ThisThreadsSpy().files_as_streams;
  return descriptor;
}

}  // namespace

#if __SIZEOF_POINTER__ == 8
#define OPERATOR_NEW(prefix) prefix##_Znwm
#else
#define OPERATOR_NEW(prefix) prefix##_Znwj
#endif

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void* OPERATOR_NEW(__real_)(size_t size);
void* OPERATOR_NEW(__wrap_)(size_t size) {
  ++ThisThreadsSpy().allocations;
  if (RequestFails()) throw std::bad_alloc();
  return OPERATOR_NEW(__real_)(size);
}

int __real_pthread_mutex_lock(pthread_mutex_t* mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  ++ThisThreadsSpy().locks;
  return __real_pthread_mutex_lock(mutex);
}

void* __real_mmap64(void* at, size_t size, int protection, int flags, int file, off64_t offset);
void* __wrap_mmap64(void* at, size_t size, int protection, int flags, int file, off64_t offset) {
  if (const int error = ObjectionTo(protection)) return Refuse(error), MAP_FAILED;
  return __real_mmap64(at, size, protection, flags, file, offset);
}

int __real_mprotect(void* at, size_t size, int protection);
int __wrap_mprotect(void* at, size_t size, int protection) {
  if (const int error = ObjectionTo(protection)) return Refuse(error);
  return __real_mprotect(at, size, protection);
}

void* __real_mremap(void* from, size_t old_size, size_t size, int flags, ...);
void* __wrap_mremap(void* from, size_t old_size, size_t size, int flags, void* to) {
  if (old_size == 0 && ThisThreadsSpy().refuses_second_views) return Refuse(EINVAL), MAP_FAILED;
  if (const int error = ObjectionTo(PROT_NONE)) return Refuse(error), MAP_FAILED;
  return __real_mremap(from, old_size, size, flags, to);
}

int __real_memfd_create(const char* name, unsigned flags);
int __wrap_memfd_create(const char* name, unsigned flags) {
  if (ThisThreadsSpy().refuses_memory_files) return Refuse(EMFILE);
  return Noted(__real_memfd_create(name, flags));
}

int __real_mkostemp64(char* path, int flags);
int __wrap_mkostemp64(char* path, int flags) {
  if (ThisThreadsSpy().refuses_temporary_files) return Refuse(EROFS);
  return Noted(__real_mkostemp64(path, flags));
}

int __real_dlclose(void* handle);
int __wrap_dlclose(void* handle) {
  return ThisThreadsSpy().never_unloads ? 0 : __real_dlclose(handle);
}

long __real_syscall(long number, long a, long b, long c, long d, long e, long f);
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_membarrier &&
      static_cast<int>(a) == MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) {
    ++ThisThreadsSpy().core_syncs;
  }
#ifdef SYS_riscv_flush_icache
  if (number == SYS_riscv_flush_icache && a != b) ++ThisThreadsSpy().kernel_flushes;
#endif
  return __real_syscall(number, a, b, c, d, e, f);
}
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace gangway::test
