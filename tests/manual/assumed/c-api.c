#include <gangway/c_api.h>
#include <stdlib.h>

struct thread {
  uint32_t flags;
};
gangway_cache* cache;
gangway_generator* generator;
void *closure, *items;
size_t count, size;
int32_t compare(void* thread, void* data, void* a, void* b);
void* attach(const gangway_callback* callback);
