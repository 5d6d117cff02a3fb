/* A frame's anchor, more words to poll, a block of handles to empty, and jumps out of a stub. */
#include "mock.h"

struct handle_block {
  void* handles[32];
  uint32_t top;
};

struct thread {
  const void* jni_env;
  const char* exception;
  uint32_t poll_word, state, suspend_flags, guard_state;
  const char *last_sp, *last_pc;
  struct handle_block* handles;
};

struct entry_points {
  void (*suspend)(struct thread*);
  void* (*decode_handle)(struct thread*, void*);
  uintptr_t (*exception_exit)(void);
  uintptr_t (*critical_detour)(void);
  gangway_code (*resolve)(void*);
};

struct method {
  gangway_code native;
  void** class_slot;
  const struct entry_points* entry_points;
};

enum {
  IN_NATIVE = 4,
  IN_JAVA = 8,
  GUARD_ARMED = 3,
  WEAK_HANDLE = 1,
  FORWARDED = 77,
  DETOURED = 78
};
enum action { RETURN, POLL, SUSPEND, DISARM_GUARD, RETURN_WEAK, THROW };

static struct thread self;
static int64_t class_object, object, moved, weak;
static void** root;

static void suspend(struct thread* thread) {
  CHECK(thread->last_sp != NULL);
  thread->poll_word = thread->suspend_flags = 0, thread->guard_state = GUARD_ARMED;
  *root = &moved;
}

static void* decode_handle(struct thread* thread, void* handle) {
  CHECK(thread->state == IN_JAVA && thread->handles->top == 1);
  return (uintptr_t)handle == WEAK_HANDLE ? &weak : *(void**)handle;
}

/* A stub jumps to these two with no frame, so they return to its caller. */
static uintptr_t exception_exit(void) { return FORWARDED; }
static uintptr_t critical_detour(void) { return DETOURED; }

static void* pick(struct thread* env, void** type, enum action action, void** handle) {
  const gangway_stub* stub = COMPILED(a_B_pick);
  CHECK(env == &self && self.state == IN_NATIVE && *type == &class_object && *handle == &object);
  CHECK(self.last_pc == (const char*)stub->code + stub->safepoints->return_offset);
  CHECK(self.last_sp == (const char*)__builtin_frame_address(0) + 16);
  CHECK((const char*)type > self.last_sp && handle == type - 1); /* Roots 0 and 1. */
  root = handle;
  self.handles->top = 1;
  self.poll_word = action == POLL;
  self.suspend_flags = action == SUSPEND;
  if (action == DISARM_GUARD) self.guard_state = 0;
  if (action == THROW) self.exception = "thrown";
  return action == RETURN_WEAK ? (void*)WEAK_HANDLE : handle;
}

static int twice(int i) { return 2 * i; }
static gangway_code resolve(void* method) {
  return ((struct method*)method)->native = (gangway_code)pick;
}

static uintptr_t call(const gangway_stub* stub, gangway_code native, int number, bool is_polled) {
  static const struct entry_points entry_points = {suspend, decode_handle, exception_exit,
                                                   critical_detour, resolve};
  static struct handle_block handles;
  struct method method = {native, &(void*){&class_object}, &entry_points};
  self = (struct thread){
      .poll_word = is_polled, .state = IN_JAVA, .guard_state = GUARD_ARMED, .handles = &handles};
  const struct registers registers = {
      .rsi = number, .rdx = (uintptr_t)&object, .rbx = (uintptr_t)&method, .r15 = (uintptr_t)&self};
  const uintptr_t result = call_with_registers(stub->code, &registers);
  CHECK(self.state == IN_JAVA && !self.last_sp && !self.last_pc && handles.top == 0);
  return result;
}

static void run(void) {
  const gangway_stub* stub = COMPILED(a_B_pick);
  const gangway_code native = (gangway_code)pick;
  CHECK(call(stub, stub->binder, RETURN, false) == (uintptr_t)&object);
  for (int action = POLL; action <= DISARM_GUARD; ++action) {
    CHECK(call(stub, native, action, false) == (uintptr_t)&moved);
  }
  CHECK(call(stub, native, RETURN_WEAK, false) == (uintptr_t)&weak);
  CHECK(call(stub, native, THROW, false) == FORWARDED);
  CHECK((int)call(COMPILED(a_B_twice), (gangway_code)twice, 21, false) == 42);
  CHECK(call(COMPILED(a_B_twice), (gangway_code)twice, 21, true) == DETOURED);
}
