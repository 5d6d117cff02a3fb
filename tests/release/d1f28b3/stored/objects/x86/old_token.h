/* Written by gangway gen. Do not edit.
 * Target x86, profile token, entry array. */
#ifndef old_token_header_included
#define old_token_header_included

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

extern const gangway_table old_token_table;
#define old_token_method_count 1

#define old_token_attributes __attribute__((__visibility__("hidden")))

/* An element of a stub's argument array, laid out as a jvalue. */
typedef union old_token_value {
  uint8_t z;
  int8_t b;
  uint16_t c;
  int16_t s;
  int32_t i;
  int64_t j;
  float f;
  double d;
  uint32_t l;
  uint64_t bits;
} old_token_value;

/* old_token_cast(Type, value) gives a value's bytes as another type, which must be as large. */
#ifdef __cplusplus
typedef bool old_token_bool;
extern "C++" {
template <typename To, typename From>
inline To old_token_cast_to(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "the types differ in size");
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}
}
#define old_token_cast(Type, ...) old_token_cast_to<Type>(__VA_ARGS__)
#else
typedef _Bool old_token_bool;
#define old_token_cast(Type, ...) \
  (__extension__(union { \
    __typeof__(__VA_ARGS__) from; \
    Type to; \
    char the_types_differ_in_size[sizeof(Type) == sizeof(__VA_ARGS__) ? 1 : -1]; \
  }){__VA_ARGS__}.to)
#endif

/* A C function's argument or result, as an element of an array. */
typedef union old_token_c_value {
  old_token_bool as_bool;
  int8_t as_i8;
  uint8_t as_u8;
  int16_t as_i16;
  uint16_t as_u16;
  int32_t as_i32;
  uint32_t as_u32;
  int64_t as_i64;
  uint64_t as_u64;
  float as_f32;
  double as_f64;
  intptr_t as_isize;
  uintptr_t as_usize;
  long as_long;
  unsigned long as_ulong;
  void* as_ptr;
  const void* as_const_ptr;
  uint64_t bits;
} old_token_c_value;

/* Each takes the thread, the method record, any receiver, and the arguments. */
old_token_attributes uint64_t old_token_stub_c_f64_i32_f64(void*, const void*, const void*);
static inline double old_token_stub_c_f64_i32_f64_typed(void* thread, const void* method, int32_t a0, double a1) {
  old_token_c_value v[2];
  v[0].as_i32 = a0;
  v[1].as_f64 = a1;
  v[0].bits = old_token_stub_c_f64_i32_f64(thread, method, v);
  return v[0].as_f64;
}

/* c subtract(i32, f64) -> f64 */
#define old_token_index_subtract 0
#define old_token_call_subtract old_token_stub_c_f64_i32_f64_typed

#ifdef __cplusplus
}
#endif

#endif
