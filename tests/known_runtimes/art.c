/* A thread behind gs, a tagged frame pointer, roots in the caller's slots and a read barrier. */
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mock.h"

/* Nothing follows these, so they can be any numbers. */
typedef uint32_t reference;
enum { OLD_CLASS = 0x100, NEW_CLASS = 0x200, OBJECT = 0x300, MOVED = 0x400, GLOBAL = 0x500 };

enum { NATIVE = 0x5c000000, SUSPEND = 1, GLOBAL_HANDLE = 2 };
enum action { RETURN, MOVE, RETURN_GLOBAL, THROW };

struct env {
  const void* functions;
  uint32_t local_cookie, local_top;
};

struct method {
  reference declaring_class;
  gangway_code native;
};

struct thread {
  uint32_t state_and_flags, is_marking;
  const char* exception;
  char* tagged_frame;
  struct thread* self;
  struct env* env;
  void (*suspend)(struct thread*);
  void (*native_start)(struct thread*);
  uint32_t (*native_end)(struct thread*);
  void (*read_barrier)(struct thread*, reference*);
  reference (*decode_handle)(struct thread*, void*);
};

static struct thread self;

/* The second argument's, above the caller's method. */
static reference* callers_slot(void) {
  return (reference*)(self.tagged_frame - 1 + COMPILED(a_B_pick)->caller_offset + 8) + 1;
}

static void suspend(struct thread* thread) { thread->state_and_flags = 0, *callers_slot() = MOVED; }
static void native_start(struct thread* thread) { thread->state_and_flags |= NATIVE; }
static uint32_t native_end(struct thread* thread) { return thread->state_and_flags &= ~NATIVE; }

static void read_barrier(struct thread* thread, reference* type) {
  CHECK(thread == &self);
  *type = NEW_CLASS;
}

static reference decode_handle(struct thread* thread, void* handle) {
  CHECK(thread == &self);
  return (uintptr_t)handle == GLOBAL_HANDLE ? GLOBAL : *(reference*)handle;
}

static void* pick(struct env* env, reference* type, enum action action, reference* object) {
  CHECK(self.state_and_flags == NATIVE && env == self.env && env->local_cookie == 7);
  CHECK(*(void**)(self.tagged_frame - 1) == type &&
        *type == (self.is_marking ? NEW_CLASS : OLD_CLASS));
  CHECK(object == callers_slot() && *object == OBJECT);
  ++env->local_top;
  if (action == MOVE) self.state_and_flags |= SUSPEND;
  if (action == THROW) self.exception = "thrown";
  return action == RETURN_GLOBAL ? (void*)GLOBAL_HANDLE : object;
}

static reference call(enum action action, bool is_marking) {
  struct env env = {NULL, 3, 7};
  struct method method = {OLD_CLASS, (gangway_code)pick};
  self = (struct thread){0,       is_marking,   NULL,       NULL,         &self,        &env,
                         suspend, native_start, native_end, read_barrier, decode_handle};
  const reference result = call_with_registers(
      COMPILED(a_B_pick)->code,
      &(struct registers){.rdi = (uintptr_t)&method, .rsi = action, .rdx = OBJECT});
  CHECK(self.state_and_flags == 0 && env.local_cookie == 3 && env.local_top == 7);
  self.env = NULL;
  return result;
}

static void run(void) {
  CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, &self) == 0);
  CHECK(call(RETURN, false) == OBJECT);
  CHECK(call(MOVE, true) == MOVED);
  CHECK(call(RETURN_GLOBAL, false) == GLOBAL);
  CHECK(call(THROW, false) == 0 && self.exception != NULL);
}
