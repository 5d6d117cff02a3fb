#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

struct thread {
  struct method** top_frame;
  void* top_upcall;
};
