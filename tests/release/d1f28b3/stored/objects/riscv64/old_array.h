/* Written by gangway gen. Do not edit.
 * Target riscv64, profile host, entry array. */
#ifndef old_array_header_included
#define old_array_header_included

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

extern const gangway_table old_array_table;
#define old_array_method_count 6

#define old_array_attributes __attribute__((__visibility__("hidden")))

/* An element of a stub's argument array, laid out as a jvalue. */
typedef union old_array_value {
  uint8_t z;
  int8_t b;
  uint16_t c;
  int16_t s;
  int32_t i;
  int64_t j;
  float f;
  double d;
  void* l;
  uint64_t bits;
} old_array_value;

/* Each takes the thread, the method record, any receiver, and the arguments. */
old_array_attributes uint64_t old_array_stub_static_critical_I_II(void*, const void*, const void*);
static inline int32_t old_array_stub_static_critical_I_II_typed(void* thread, const void* method, int32_t a0, int32_t a1) {
  old_array_value v[2];
  v[0].i = a0;
  v[1].i = a1;
  v[0].bits = old_array_stub_static_critical_I_II(thread, method, v);
  return v[0].i;
}
old_array_attributes uint64_t old_array_stub_static_errno_I_I(void*, const void*, const void*);
static inline int32_t old_array_stub_static_errno_I_I_typed(void* thread, const void* method, int32_t a0) {
  old_array_value v[1];
  v[0].i = a0;
  v[0].bits = old_array_stub_static_errno_I_I(thread, method, v);
  return v[0].i;
}
old_array_attributes uint64_t old_array_stub_D_ZBCSIJFDL(void*, const void*, const void*);
static inline double old_array_stub_D_ZBCSIJFDL_typed(void* thread, const void* method, void* a0, uint8_t a1, int8_t a2, uint16_t a3, int16_t a4, int32_t a5, int64_t a6, float a7, double a8, void* a9) {
  old_array_value v[10];
  v[0].l = a0;
  v[1].z = a1;
  v[2].b = a2;
  v[3].c = a3;
  v[4].s = a4;
  v[5].i = a5;
  v[6].j = a6;
  v[7].f = a7;
  v[8].d = a8;
  v[9].l = a9;
  v[0].bits = old_array_stub_D_ZBCSIJFDL(thread, method, v);
  return v[0].d;
}
old_array_attributes uint64_t old_array_stub_static_fast_I_II(void*, const void*, const void*);
static inline int32_t old_array_stub_static_fast_I_II_typed(void* thread, const void* method, int32_t a0, int32_t a1) {
  old_array_value v[2];
  v[0].i = a0;
  v[1].i = a1;
  v[0].bits = old_array_stub_static_fast_I_II(thread, method, v);
  return v[0].i;
}
old_array_attributes uint64_t old_array_stub_synchronized_L_L(void*, const void*, const void*);
static inline void* old_array_stub_synchronized_L_L_typed(void* thread, const void* method, void* a0, void* a1) {
  old_array_value v[2];
  v[0].l = a0;
  v[1].l = a1;
  v[0].bits = old_array_stub_synchronized_L_L(thread, method, v);
  return v[0].l;
}
old_array_attributes uint64_t old_array_stub_static_I_II(void*, const void*, const void*);
static inline int32_t old_array_stub_static_I_II_typed(void* thread, const void* method, int32_t a0, int32_t a1) {
  old_array_value v[2];
  v[0].i = a0;
  v[1].i = a1;
  v[0].bits = old_array_stub_static_I_II(thread, method, v);
  return v[0].i;
}

/* static critical old/Box.add(II)I */
#define old_array_index_old_Box_add 0
#define old_array_call_old_Box_add old_array_stub_static_critical_I_II_typed

/* static errno old/Box.fail(I)I */
#define old_array_index_old_Box_fail 1
#define old_array_call_old_Box_fail old_array_stub_static_errno_I_I_typed

/* old/Box.mix(ZBCSIJFDLjava/lang/String;)D */
#define old_array_index_old_Box_mix 2
#define old_array_call_old_Box_mix old_array_stub_D_ZBCSIJFDL_typed

/* static fast old/Box.raise(II)I */
#define old_array_index_old_Box_raise 3
#define old_array_call_old_Box_raise old_array_stub_static_fast_I_II_typed

/* synchronized old/Box.swap(Ljava/lang/String;)Ljava/lang/String; */
#define old_array_index_old_Box_swap 4
#define old_array_call_old_Box_swap old_array_stub_synchronized_L_L_typed

/* static old/Box.wait(II)I */
#define old_array_index_old_Box_wait 5
#define old_array_call_old_Box_wait old_array_stub_static_I_II_typed

#ifdef __cplusplus
}
#endif

#endif
