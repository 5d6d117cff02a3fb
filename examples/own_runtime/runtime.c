/* A runtime with one managed thread and a moving collector on another. Of Gangway it links only
 * the generated object. profile.toml gives the offsets in struct thread and struct method. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "demo_stubs.h"
#include "thread.h"

struct box {
  int value;
  struct box* moved_to;
};

struct method {
  gangway_code native;
  struct box* declaring_class;
  const gangway_method* info;
};

static struct thread mutator;
static struct method methods[demo_method_count];

/* The heap: two halves, and a collection copies what is reachable from one to the other. */

static struct box halves[2][16];
static int current_half;
static int box_count;

static struct box* new_box(int value) {
  struct box* box = &halves[current_half][box_count++];
  *box = (struct box){.value = value};
  return box;
}

static void move(struct box** root) {
  struct box* old = *root;
  if (old == NULL) return;
  if (old->moved_to == NULL) old->moved_to = new_box(old->value);
  old->value = -1; /* A stale reference would show. */
  *root = old->moved_to;
}

/* The frame's method gives its stub, and that gives the number of roots below the method slot. */
static void collect(struct thread* thread) {
  current_half = 1 - current_half;
  box_count = 0;
  const gangway_method* info = (*thread->top_frame)->info;
  const uint32_t root_count = demo_table.stubs[info->stub].root_count;
  struct box** roots = (struct box**)thread->top_frame;
  for (uint32_t i = 0; i < root_count; ++i) move(roots - 1 - i);
  printf("collector: moved the roots of %s: %u\n", demo_table.strings + info->name, root_count);
}

static void* run_collector(void* thread) {
  stop_thread(thread);
  collect(thread);
  resume_thread(thread);
  return NULL;
}

/* What a JNI function does, such as GetIntField. */
static int get_value(struct thread* thread, struct box** handle) {
  enter_runtime(thread);
  const int value = (*handle)->value;
  native_start(thread);
  return value;
}

/* The entry points, beside `suspend`. */

/* These natives make no local references, so there is no frame of them to close. */
static void leave(struct thread* thread, void* result, uint32_t state) {
  (void)thread, (void)result, (void)state;
}

/* Returning makes the stub return zero, with the exception still pending. */
static void deliver_exception(struct thread* thread) {
  const gangway_method* info = (*thread->top_frame)->info;
  printf("%s threw: %s\n", demo_table.strings + info->name, thread->exception);
}

/* The natives, which the linker binds by name. A handle is the address of a root. */

static pthread_t collector;

static void start_collector(void) {
  if (pthread_create(&collector, NULL, run_collector, &mutator) != 0) abort();
}

/* A normal native may block: the collector does not wait for it. */
struct box** Java_demo_Io_await(void* env, void* class, struct box** box) {
  (void)env, (void)class;
  start_collector();
  const int value = get_value(&mutator, box); /* Before or after the collection. */
  pthread_join(collector, NULL);
  return value == get_value(&mutator, box) ? box : NULL;
}

/* A fast native may read the heap: the collector waits for the stub's suspend check. */
struct box** Java_demo_Box_larger(void* env, struct box** self, struct box** other) {
  (void)env;
  start_collector();
  while (atomic_load(&mutator.flags) == 0) sched_yield();
  return (*self)->value > (*other)->value ? self : other;
}

int32_t Java_demo_Arithmetic_divide(void* env, void* class, int32_t a, int32_t b) {
  (void)env, (void)class;
  if (b != 0) return a / b;
  mutator.exception = "division by zero";
  return -1;
}

double Java_demo_Arithmetic_half(double x) { return x / 2; }

static void start_runtime(void) {
  if (demo_table.magic != GANGWAY_TABLE_MAGIC || demo_table.version != GANGWAY_TABLE_VERSION) {
    abort();
  }
  for (uint32_t i = 0; i < demo_table.method_count; ++i) {
    methods[i] = (struct method){.native = demo_table.natives[i], .info = &demo_table.methods[i]};
  }
  mutator.suspend = suspend;
  mutator.leave = leave;
  mutator.deliver_exception = deliver_exception;
}

#define CALL(name, ...) demo_call_##name(&mutator, &methods[demo_index_##name], __VA_ARGS__)

int main(void) {
  start_runtime();
  printf("half: %g\n", CALL(demo_Arithmetic_half, 5.0));
  printf("divide: %d\n", CALL(demo_Arithmetic_divide, 42, 6));

  const int32_t quotient = CALL(demo_Arithmetic_divide, 1, 0);
  printf("divide: %d, pending: %s\n", quotient, mutator.exception);
  mutator.exception = NULL;

  struct box* box = CALL(demo_Io_await, new_box(3));
  printf("await: %d\n", box->value);

  box = CALL(demo_Box_larger, box, new_box(8));
  pthread_join(collector, NULL);
  printf("larger: %d\n", box->value);
  return 0;
}
