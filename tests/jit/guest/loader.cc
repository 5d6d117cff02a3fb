// Usage: guest_loader LIBRARY SCENARIO
// It has the C++ unwinder before it has any of Gangway, and it counts the locks that anybody takes.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <stdexcept>

namespace {

long lock_count = 0;

}  // namespace

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static int (*next)(pthread_mutex_t*) = nullptr;
  if (!next) next = reinterpret_cast<decltype(next)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  ++lock_count;
  return next(mutex);
}

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("give a library and a scenario");
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  void* run = library ? dlsym(library, "RunGuest") : nullptr;
  if (!run) throw std::runtime_error(dlerror());
  reinterpret_cast<void (*)(const char*, const long*)>(run)(argv[2], &lock_count);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
