#include <gangway/cached_callback.h>
#include <gangway/code_cache.h>
#include <gangway/host/jit.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

using namespace gangway::host;

extern CodeCache cache;
extern Generator generator;
extern Shape shape;

// The thread is the host runtime's in a profiled site, and any runtime's elsewhere.
struct AnyThread {
  operator void*() const;
  operator Thread&() const;
};
extern AnyThread thread;
extern void *method, *place, *closure, *items;
extern size_t count, size;

extern thread_local void* current_thread;
int Compare(void* thread, void* data, void* a, void* b);
void* AttachThisThread(const gangway_callback* callback);

extern Register thread_register, value_register;
extern RegisterSet spare_preserved_registers;
extern int64_t method_address;

extern Runtime& runtime;
extern std::span<Value> arguments;
extern CallSite places;

// Apple's, whose SDK is not here.
constexpr int MAP_JIT = 0x800;
void pthread_jit_write_protect_np(int enabled);
void sys_icache_invalidate(void* start, size_t size);
