#include <stdlib.h>

#include "natives.h"

void *thread, *box, *items;
struct method {
  gangway_code native;
} methods[natives_method_count];
size_t count, size;
int32_t my_compare(void* thread, void* data, void* a, void* b);
void* my_attach(const gangway_callback* callback);
