/* Calls each stub of three tables once, for golem/instructions.py to follow under qemu. It prints
 * a line before each call. The thread and the method have the host runtime's layout. */
#include <stdio.h>

#include "bench/natives.h"
#include "host_jit_stubs.h"
#include "outline_stubs.h"
#include "stub_stubs.h"

/* The `host-jit` convention: a pinned thread, and the method in a C argument's register. */
#if defined(__clang_analyzer__) /* Only gcc can pin a register, and clang-tidy reads this too. */
static void* pinned_thread;
#elif defined(__x86_64__)
register void* pinned_thread __asm__("r15");
#elif defined(__i386__)
register void* pinned_thread __asm__("esi");
register void* not_preserved __asm__("ebx");
#elif defined(__aarch64__)
register void* pinned_thread __asm__("x19");
#elif defined(__riscv)
register void* pinned_thread __asm__("s1");
#else
register void* pinned_thread __asm__("r9");
#endif

#ifdef __i386__
#define IN_REGISTERS __attribute__((regparm(3)))
#else
#define IN_REGISTERS
#endif

typedef void* P;
typedef void (*CStub)(P thread, P method, P, P, P, P, P, P, P);
typedef void(IN_REGISTERS* JitStub)(P, P, P, P, P, P, P, P, P);

enum { kFastStart = 9, kFastEnd = 10, kEntryPointCount = 11 };

static struct Thread {
  void* jni_env;
  volatile uint32_t flags;
  uint32_t state;
  void* exception;
  void* top_frame;
  uint32_t lock_id;
  int32_t saved_errno;
  int* errno_address;
  gangway_code entry_points[kEntryPointCount];
} thread;

static struct {
  void* declaring_class;
  gangway_code native;
} method = {NULL, empty_critical_none};

static void fast_start(struct Thread* self) { (void)self; }
static uint32_t fast_end(struct Thread* self) { return self->flags; }

/* Every argument is the method: the stub wants it somewhere, and it will do as an int or an
 * object. */
/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes) */
__attribute__((noipa)) static void call_once(const gangway_table* table, gangway_code stub) {
  void* const m = &method;
  pinned_thread = &thread;
  if (table == &host_jit_table) {
    ((JitStub)stub)(m, m, m, m, m, m, m, m, m);
  } else {
    ((CStub)stub)(&thread, m, m, m, m, m, m, m, m);
  }
  __asm__ volatile(""); /* The stub has to return here. */
}

static void call_all(const char* variant, const gangway_table* table, unsigned kinds) {
  for (uint32_t i = 0; i < table->method_count; ++i) {
    const gangway_method* row = &table->methods[i];
    if ((kinds >> row->kind & 1) == 0 || (row->flags & GANGWAY_SYNCHRONIZED)) continue;
    printf("%s/%s\n", table->strings + row->name, variant);
    call_once(table, table->stubs[row->stub].code);
  }
}

int main(void) {
  void* const callers = pinned_thread;
  thread.entry_points[kFastStart] = (gangway_code)fast_start;
  thread.entry_points[kFastEnd] = (gangway_code)fast_end;
  call_all("stub", &stub_table, 1 << GANGWAY_KIND_FAST);
  call_all("outline", &outline_table, 1 << GANGWAY_KIND_FAST);
  call_all("host_jit", &host_jit_table, 1 << GANGWAY_KIND_FAST | 1 << GANGWAY_KIND_NORMAL);
  pinned_thread = callers;
  return 0;
}
