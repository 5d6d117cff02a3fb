/* Written by gangway gen. Do not edit.
 * Target x86_64, profile bare, entry c. */
#ifndef old_bare_header_included
#define old_bare_header_included

/* The method table of a generated object. Valid as C and as C++.
 *
 * While a normal or fast stub runs, the thread's top frame points at the frame's method slot, and
 * the frame's roots lie just below that: root i is at top_frame - (i + 1) * reference_size. The
 * receiver comes first, then the reference parameters in order. */
#ifndef GANGWAY_METHOD_TABLE_H
#define GANGWAY_METHOD_TABLE_H

#include <stdint.h>

#define GANGWAY_TABLE_MAGIC 0x59574e47u /* "GNWY" */
#define GANGWAY_TABLE_VERSION 1u

/* Code of some other type: cast it before calling. */
typedef void (*gangway_code)(void);

enum { GANGWAY_KIND_NORMAL = 0, GANGWAY_KIND_FAST = 1, GANGWAY_KIND_CRITICAL = 2 };
enum { GANGWAY_STATIC = 1, GANGWAY_SYNCHRONIZED = 2, GANGWAY_CAPTURES_ERRNO = 4 };
enum {
  GANGWAY_RESULT_NONE = 0,
  GANGWAY_RESULT_PRIMITIVE = 1,
  GANGWAY_RESULT_HANDLE = 2,   /* Not decoded, perhaps garbage, and never a root. */
  GANGWAY_RESULT_REFERENCE = 3 /* A root. */
};

/* One call that a stub makes. */
typedef struct gangway_safepoint {
  uint32_t return_offset; /* Of the instruction after the call, from the stub's first byte. */
  uint32_t result;        /* GANGWAY_RESULT_...: what the result slot holds during the call. */
} gangway_safepoint;

/* Frame offsets are in bytes from the method slot. */
typedef struct gangway_stub {
  gangway_code code;
  gangway_code binder; /* Stands in for a native that is not yet bound. Null without `resolve`. */
  const gangway_safepoint* safepoints;
  uint32_t safepoint_count;
  uint32_t code_size;
  uint32_t root_count;
  int32_t result_offset;      /* The result slot, or 0 if there is none. */
  int32_t caller_offset;      /* The caller's stack pointer before the call. */
  int32_t return_offset;      /* The return address. */
  uint32_t spilled_registers; /* A bit for each of the caller's core registers saved here... */
  int32_t spill_offset;       /* ...a word each from this offset up, in the order of their bits. */
} gangway_stub;

/* Names are offsets into the table's strings, which are UTF-8 and end in a zero byte. */
typedef struct gangway_method {
  uint32_t class_name;
  uint32_t name;
  uint32_t descriptor;
  uint32_t jni_short_name;
  uint32_t jni_long_name;
  uint32_t stub;  /* An index into the table's stubs. */
  uint16_t kind;  /* GANGWAY_KIND_... */
  uint16_t flags; /* GANGWAY_STATIC and the others. */
} gangway_method;

typedef struct gangway_table {
  uint32_t magic;
  uint32_t version;
  uint8_t target;     /* 0 x86, 1 x86_64, 2 arm, 3 arm-softfp, 4 arm64 */
  uint8_t entry;      /* 0 c, 1 registers, 2 array */
  uint8_t transition; /* 0 membarrier, 1 fence, 2 cas */
  uint8_t reference_size;
  uint32_t fingerprint; /* Of the profile's layout and of the policies that concern the runtime. */
  uint32_t profile_name;
  uint32_t method_count;
  uint32_t stub_count;
  uint32_t strings_size;
  const char* strings;
  const gangway_method* methods; /* Sorted by the bytes of class, name and descriptor. */
  const gangway_stub* stubs;
  const gangway_code* natives; /* One a method if they were bound at link time, or else null. */
} gangway_table;

#endif /* GANGWAY_METHOD_TABLE_H */

#if GANGWAY_TABLE_VERSION != 1u
#error "These stubs and <gangway/method_table.h> come from different versions of Gangway"
#endif

#ifdef __cplusplus
extern "C" {
#endif

extern const gangway_table old_bare_table;
#define old_bare_method_count 4

#define old_bare_attributes __attribute__((__visibility__("hidden")))

/* old_bare_cast(Type, value) gives a value's bytes as another type, which must be as large. */
#ifdef __cplusplus
typedef bool old_bare_bool;
extern "C++" {
template <typename To, typename From>
inline To old_bare_cast_to(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "the types differ in size");
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}
}
#define old_bare_cast(Type, ...) old_bare_cast_to<Type>(__VA_ARGS__)
#else
typedef _Bool old_bare_bool;
#define old_bare_cast(Type, ...) \
  (__extension__(union { \
    __typeof__(__VA_ARGS__) from; \
    Type to; \
    char the_types_differ_in_size[sizeof(Type) == sizeof(__VA_ARGS__) ? 1 : -1]; \
  }){__VA_ARGS__}.to)
#endif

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

#if defined(__APPLE__) && defined(__aarch64__)
/* A thread-local variable has no fixed offset here, so with one every call goes through `attach`.
 */
#define GANGWAY_THREAD_OFFSET(variable) ((void)sizeof(variable), (intptr_t)0)

/* The `thread_offset` of a pthread key. The calling thread has set it to `value`, which is not
 * null. Apple does not promise where a key's value lies, so this looks, and gives 0 if it is
 * elsewhere. */
static inline intptr_t gangway_key_offset(unsigned long key, const void* value) {
  const uintptr_t offset = key * sizeof(void*);
  uintptr_t base;
  __asm__ __volatile__("mrs %0, tpidrro_el0" : "=r"(base) : : "memory");
  return *(const void* const*)((base & ~(uintptr_t)7) + offset) == value ? (intptr_t)offset : 0;
}
#elif defined(__riscv)
/* The first thread-local variable lies at 0 here, so the low bit, which stubs ignore, is set. */
#define GANGWAY_THREAD_OFFSET(variable) \
  ((intptr_t)((uintptr_t)(&(variable)) - (uintptr_t)__builtin_thread_pointer()) | 1)
#elif defined(_WIN64)
/* A thread-local variable has no fixed offset here, so with one every call goes through `attach`.
 */
#define GANGWAY_THREAD_OFFSET(variable) ((void)sizeof(variable), (intptr_t)0)

/* The `thread_offset` of an index from TlsAlloc. Only the first 64 lie in the thread's TEB, as the
 * TlsSlots of winternl.h, so this gives 0 for the others. */
static inline intptr_t gangway_tls_slot_offset(unsigned long index) {
  return index < 64 ? (intptr_t)(0x1480 + index * sizeof(void*)) : 0;
}
#else
/* The `thread_offset` of a thread-local variable, which must have the initial-exec model. */
#define GANGWAY_THREAD_OFFSET(variable) \
  ((intptr_t)((uintptr_t)(&(variable)) - (uintptr_t)__builtin_thread_pointer()))
#endif

/* While a handler runs, the thread's `top_upcall` points at one of these in the stub's frame. */
typedef struct gangway_upcall_frame {
  struct gangway_upcall_frame* previous;
  void* top_frame; /* The thread's, when C called back: the downcall that is waiting, or null. */
} gangway_upcall_frame;

#endif /* GANGWAY_CALLBACK_H */

/* The upcalls of a generated object, which has this table as PREFIX_upcalls if it has any. Valid as
 * C and as C++. */
#ifndef GANGWAY_UPCALL_TABLE_H
#define GANGWAY_UPCALL_TABLE_H

#include <stdint.h>

#define GANGWAY_UPCALL_TABLE_VERSION 1u

typedef struct gangway_upcall {
  gangway_code function; /* What C calls. */
  /* Its `stub` is set, and the rest is zero. Fill that in before the function is first called. */
  gangway_callback* callback;
  const gangway_method* method; /* Its row in the method table. */
} gangway_upcall;

typedef struct gangway_upcall_table {
  uint32_t version;
  uint32_t fingerprint; /* As the method table's, with the fields that only upcalls use. */
  const gangway_table* table;
  const gangway_upcall* upcalls; /* In the order of their rows. */
  uint32_t upcall_count;
} gangway_upcall_table;

#endif /* GANGWAY_UPCALL_TABLE_H */

#if GANGWAY_UPCALL_TABLE_VERSION != 1u
#error "These stubs and <gangway/upcall_table.h> come from different versions of Gangway"
#endif

extern const gangway_upcall_table old_bare_upcalls;
#define old_bare_convention

/* Each takes the thread, the method record, any receiver, and the arguments. */
old_bare_attributes double old_bare_stub_c_f64_i32_f64(void*, const void*, int32_t, double);
typedef struct { double m0; int32_t m1; } old_bare_struct2_f64_i32;
typedef char old_bare_struct2_f64_i32_has_its_size[sizeof(old_bare_struct2_f64_i32) == 16 ? 1 : -1];
typedef struct { int32_t m0; double m1; } old_bare_struct2_i32_f64;
typedef char old_bare_struct2_i32_f64_has_its_size[sizeof(old_bare_struct2_i32_f64) == 16 ? 1 : -1];
old_bare_attributes old_bare_struct2_f64_i32 old_bare_stub_c_fast_struct2_f64_i32_struct2_i32_f64(void*, const void*, old_bare_struct2_i32_f64);
old_bare_attributes int64_t old_bare_stub_c_critical_i64_i32_dots_i64_f64(void*, const void*, int32_t, int64_t, double);

/* c subtract(i32, f64) -> f64 */
#define old_bare_index_subtract 0
#define old_bare_call_subtract old_bare_stub_c_f64_i32_f64

/* c fast swap({i32, f64}) -> {f64, i32} */
#define old_bare_index_swap 1
#define old_bare_call_swap old_bare_stub_c_fast_struct2_f64_i32_struct2_i32_f64
#define old_bare_pass_swap(Result, thread, method, a0) old_bare_cast(Result, old_bare_call_swap(thread, method, old_bare_cast(old_bare_struct2_i32_f64, a0)))

/* c critical total(i32, ..., i64, f64) -> i64 */
#define old_bare_index_total 2
#define old_bare_call_total old_bare_stub_c_critical_i64_i32_dots_i64_f64

/* upcall critical twice(i32) -> i32 */
#define old_bare_index_twice 3
old_bare_attributes int32_t old_bare_upcall_twice(int32_t);
extern __attribute__((__visibility__("hidden"))) gangway_callback old_bare_callback_twice;
typedef old_bare_convention int32_t old_bare_handler_twice(void*, void*, int32_t);

#ifdef __cplusplus
}
#endif

#endif
