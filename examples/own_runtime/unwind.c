/* A runtime that throws with longjmp, out of a handler and through the C code that called it. */
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "thread.h"
#include "unwind_stubs.h"

static jmp_buf* catcher; /* One for each thread, in a runtime that has several. */

static void throw_out(void) { longjmp(*catcher, 1); }

/* Returns false if `body` throws. The stubs that longjmp skips cannot unlink their frames, so this
 * puts back what the thread had, before anything can suspend it. */
static bool try_call(struct thread* thread, void (*body)(int), int argument) {
  jmp_buf here;
  jmp_buf* const outer = catcher;
  struct method** const top_frame = thread->top_frame;
  void* const top_upcall = thread->top_upcall;
  volatile bool returned = false;
  catcher = &here;
  thread->top_frame = NULL;
  if (setjmp(here) == 0) {
    body(argument);
    returned = true;
  }
  catcher = outer;
  thread->top_frame = top_frame;
  thread->top_upcall = top_upcall;
  return returned;
}

static struct thread mutator = {.suspend = suspend};

static void* attach(const gangway_callback* callback) {
  (void)callback;
  return &mutator;
}

/* A C library's function. */
int32_t apply(int32_t (*callback)(int32_t), int32_t x) { return callback(x); }

static void call_apply(int depth) {
  gangway_code record[] = {unwind_table.natives[unwind_index_apply]};
  unwind_call_apply(&mutator, record, (void*)(uintptr_t)unwind_upcall_descend, depth);
}

/* The upcalls that a collector would find. */
static int count_upcalls(void) {
  int count = 0;
  for (const gangway_upcall_frame* at = mutator.top_upcall; at != NULL; at = at->previous) ++count;
  return count;
}

/* The handler. Each call catches what the next throws, and then throws. */
static int32_t descend(void* thread, void* data, int32_t depth) {
  (void)data;
  if (depth < 2 && (try_call(thread, call_apply, depth + 1) || count_upcalls() != depth)) abort();
  printf("throwing from %d upcalls deep\n", count_upcalls());
  throw_out();
  return 0;
}

/* A fast native that catches, and whose frame a collector must find again. */
void catch_all(void) {
  struct method** const own_frame = mutator.top_frame;
  if (try_call(&mutator, call_apply, 1) || mutator.top_frame != own_frame) abort();
}

int main(void) {
  unwind_handler_descend* handler = descend;
  unwind_callback_descend.handler = (gangway_code)handler;
  unwind_callback_descend.attach = attach;
  gangway_code record[] = {unwind_table.natives[unwind_index_catch_all]};
  unwind_call_catch_all(&mutator, record);
  return count_upcalls() != 0 || mutator.top_frame != NULL || mutator.state != RUNNABLE;
}
