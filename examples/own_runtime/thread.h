/* A thread as profile.toml describes it, and the runtime's side of suspending it. */
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

enum { RUNNABLE = 0, NATIVE = 1 };
enum { SUSPEND_REQUESTED = 1 };

struct thread {
  atomic_uint flags;
  atomic_uint state;
  const char* exception;
  struct method** top_frame;
  const void* jni_env; /* Natives get its address. A full runtime keeps its JNI functions here. */
  void (*suspend)(struct thread*);
  void (*leave)(struct thread*, void* result, uint32_t state);
  void (*deliver_exception)(struct thread*);
  void* top_upcall;
};

/* The collector stores the flag and loads the state, and the thread stores the state and loads the
 * flags. All four are sequentially consistent, so at least one side sees the other. */
static inline void stop_thread(struct thread* thread) {
  atomic_fetch_or(&thread->flags, SUSPEND_REQUESTED);
  /* This load acquires the frame and all that the thread wrote. Stubs wake nobody, so it polls. */
  while (atomic_load(&thread->state) != NATIVE) sched_yield();
}

/* This releases the roots and objects that the collector wrote. */
static inline void resume_thread(struct thread* thread) {
  atomic_fetch_and_explicit(&thread->flags, ~(unsigned)SUSPEND_REQUESTED, memory_order_release);
}

static inline void native_start(struct thread* thread) {
  atomic_store_explicit(&thread->state, NATIVE, memory_order_release);
}

/* The load acquires what a collector wrote before it resumed the thread. */
static inline uint32_t native_end(struct thread* thread) {
  atomic_store(&thread->state, RUNNABLE);
  return atomic_load(&thread->flags);
}

/* It waits in the native state. Its own load must acquire too, even if the flag is down by now. */
static inline void suspend(struct thread* thread) {
  while (atomic_load(&thread->flags) & SUSPEND_REQUESTED) {
    native_start(thread);
    while (atomic_load(&thread->flags) & SUSPEND_REQUESTED) sched_yield();
    native_end(thread);
  }
}

/* A JNI function that a normal native calls starts with this, and ends with native_start. */
static inline void enter_runtime(struct thread* thread) {
  if (native_end(thread) != 0) suspend(thread);
}
