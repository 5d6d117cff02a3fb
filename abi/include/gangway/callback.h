/* The records that upcall stubs read and write. Valid as C and as C++.
 *
 * A callback is a C function pointer that enters a runtime. It is a trampoline of a few
 * instructions, which hands its own record to the upcall stub of its shape. */
#ifndef GANGWAY_CALLBACK_H
#define GANGWAY_CALLBACK_H

#include <stdint.h>

/* Among a method table's flags: the row is an upcall, and its stub an upcall stub. */
enum { GANGWAY_UPCALL = 8 };

typedef struct gangway_callback {
  void (*stub)(void); /* Gangway sets this one, and the runtime sets the rest. */
  /* Called as the profile's entry says, with `data` in the place of a method. */
  void (*handler)(void);
  void* data;
  /* Gives the calling thread, which it attaches in the native state if it is new. If it gives
   * null, the callback returns zero. A critical upcall uses neither this field nor the next. */
  void* (*attach)(const struct gangway_callback* callback);
  /* Where each thread has a pointer to its thread record, or null until it is attached. With 0,
   * every call goes through `attach`. */
  intptr_t thread_offset;
} gangway_callback;

/* GANGWAY_THREAD_OFFSET(variable) is the `thread_offset` of a thread-local variable that the
 * calling program or library defines. It is 0 where such variables have no fixed offset. */
#if defined(__ELF__) && defined(__GNUC__)
#define GANGWAY_THREAD_OFFSET(variable) \
  (gangway_has_static_tls() ? gangway_static_tls_offset(&(variable)) : 0)

#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#endif

/* One initial-exec variable makes the loader give fixed offsets to all of its library's. No macro
 * tells of emulated TLS, but that allocates each variable apart from the others. */
static inline int gangway_has_static_tls(void) {
  static __thread char a __attribute__((__tls_model__("initial-exec")));
  static __thread char b __attribute__((__tls_model__("initial-exec")));
  const uintptr_t distance = (uintptr_t)&a - (uintptr_t)&b;
  return distance < 4 || -distance < 4;
}

static inline intptr_t gangway_static_tls_offset(const volatile void* variable) {
  const uintptr_t offset = (uintptr_t)variable - (uintptr_t)__builtin_thread_pointer();
#ifdef __riscv
  return (intptr_t)(offset | 1); /* The first variable lies at 0. Stubs ignore the low bit. */
#else
  return (intptr_t)offset;
#endif
}

#ifdef __cplusplus
#pragma GCC diagnostic pop
#endif
#else
#define GANGWAY_THREAD_OFFSET(variable) ((void)sizeof(variable), (intptr_t)0)
#endif

#if defined(__APPLE__) && (defined(__aarch64__) || defined(__x86_64__)) && defined(__GNUC__)
/* The `thread_offset` of a pthread key. The calling thread has set it to `value`, which is not
 * null. Apple does not promise where a key's value lies, so this looks, and gives 0 if it is
 * elsewhere. */
static inline intptr_t gangway_key_offset(unsigned long key, const void* value) {
  const uintptr_t offset = key * sizeof(void*);
#ifdef __x86_64__
  const void* found;
  __asm__ __volatile__("{movq %%gs:(%1), %0|mov %0, gs:[%1]}"
                       : "=r"(found)
                       : "r"(offset)
                       : "memory");
  return found == value ? (intptr_t)offset : 0;
#else
  uintptr_t base;
  __asm__ __volatile__("mrs %0, tpidrro_el0" : "=r"(base) : : "memory");
  return *(const void* const*)((base & ~(uintptr_t)7) + offset) == value ? (intptr_t)offset : 0;
#endif
}
#elif defined(_WIN64)
/* The `thread_offset` of an index from TlsAlloc. Only the first 64 lie in the thread's TEB, as the
 * TlsSlots of winternl.h, so this gives 0 for the others. */
static inline intptr_t gangway_tls_slot_offset(unsigned long index) {
  return index < 64 ? (intptr_t)(0x1480 + index * sizeof(void*)) : 0;
}
#endif

/* While a handler runs, the thread's `top_upcall` points at one of these in the stub's frame. */
typedef struct gangway_upcall_frame {
  struct gangway_upcall_frame* previous;
  void* top_frame; /* The thread's, when C called back: the downcall that is waiting, or null. */
} gangway_upcall_frame;

#endif /* GANGWAY_CALLBACK_H */
