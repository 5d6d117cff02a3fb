/* A collector that moves objects, classes and methods, during a native and again after it. */
#include "mock.h"

struct object {
  int value;
  bool is_locked;
};

struct class_data {
  const char* name;
  struct object* java_class;
};

struct method {
  gangway_code native;
  const gangway_prepared* prepared;
  struct class_data* class_data;
};

struct thread {
  const void* jni_env;
  uint32_t flags, state;
  const char* exception;
  struct method** top_frame;
  void (*suspend)(struct thread*);
  void (*lock)(struct thread*, struct object**);
  void (*unlock)(struct thread*, struct object**);
};

enum { RUNNABLE, NATIVE };

static uint32_t root_count;
static struct object* last_class;

/* The old copy is poisoned. */
static void* move(void* from, size_t size) {
  static _Alignas(8) char heap[32][sizeof(struct method)];
  static size_t used;
  CHECK(used < 32);
  memcpy(heap[used], from, size);
  memset(from, 0xa5, size);
  return heap[used++];
}

static void collect(struct thread* thread) {
  *thread->top_frame = move(*thread->top_frame, sizeof(struct method));
  for (uint32_t i = 1; i <= root_count; ++i) {
    struct object** root = (struct object**)thread->top_frame - i;
    *root = move(*root, sizeof **root);
  }
}

static void suspend(struct thread* thread) { collect(thread), thread->flags = 0; }

static void lock(struct thread* thread, struct object** handle) {
  collect(thread);
  (*handle)->is_locked = true;
}

static void unlock(struct thread* thread, struct object** handle) {
  CHECK(thread->state == RUNNABLE && (*handle)->is_locked);
  last_class = *handle;
}

static struct object** same(struct thread* env, struct object** type, int64_t j,
                            struct object** o) {
  CHECK(env->state == NATIVE && j == -9);
  collect(env), env->flags = 1;
  CHECK((*type)->value == 1 && (*type)->is_locked && (*o)->value == 2);
  return o;
}

static int add(struct thread* env, struct object** receiver, int i) {
  collect(env), env->flags = 1;
  return (*receiver)->value + i;
}

static uint64_t call(const gangway_stub* stub, struct method* method, const intptr_t* slots) {
  struct thread thread = {.suspend = suspend, .lock = lock, .unlock = unlock};
  root_count = stub->root_count;
  const uint64_t result = ((uint64_t(*)(struct thread*, struct method*, const void*))stub->code)(
      &thread, method, slots);
  CHECK(thread.flags == 0 && thread.state == RUNNABLE && thread.top_frame == NULL);
  return result;
}

static void run(void) {
  struct object type = {.value = 1}, argument = {.value = 2}, receiver = {.value = 40};
  struct method method = {(gangway_code)same, NULL, &(struct class_data){"a/B", &type}};
  const struct object* result =
      (struct object*)call(STUB(a_B_same, "static synchronized (JLO;)LO;", method), &method,
                           (intptr_t[]){-9, 0, (intptr_t)&argument});
  CHECK(root_count == 2 && result != &argument && result->value == 2);
  CHECK(last_class != NULL && last_class != &type && last_class->value == 1);
  last_class = NULL;

  method = (struct method){.native = (gangway_code)add};
  CHECK(call(STUB(a_B_add, "(I)I", method), &method, (intptr_t[]){(intptr_t)&receiver, 2}) == 42);
}
