/* Written by gangway gen. Do not edit.
 * Target riscv64, profile host-jit, entry registers. */
#ifndef old_jit_header_included
#define old_jit_header_included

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

extern const gangway_table old_jit_table;
#define old_jit_method_count 6

#define old_jit_attributes __attribute__((__visibility__("hidden")))

/* These take the profile's registers, so C can only take their addresses. */
old_jit_attributes void old_jit_stub_static_critical_I_II(void);
old_jit_attributes void old_jit_stub_static_errno_I_I(void);
old_jit_attributes void old_jit_stub_D_ZBCSIJFDL(void);
old_jit_attributes void old_jit_stub_static_fast_I_II(void);
old_jit_attributes void old_jit_stub_synchronized_L_L(void);
old_jit_attributes void old_jit_stub_static_I_II(void);

/* static critical old/Box.add(II)I */
#define old_jit_index_old_Box_add 0
#define old_jit_code_old_Box_add old_jit_stub_static_critical_I_II

/* static errno old/Box.fail(I)I */
#define old_jit_index_old_Box_fail 1
#define old_jit_code_old_Box_fail old_jit_stub_static_errno_I_I

/* old/Box.mix(ZBCSIJFDLjava/lang/String;)D */
#define old_jit_index_old_Box_mix 2
#define old_jit_code_old_Box_mix old_jit_stub_D_ZBCSIJFDL

/* static fast old/Box.raise(II)I */
#define old_jit_index_old_Box_raise 3
#define old_jit_code_old_Box_raise old_jit_stub_static_fast_I_II

/* synchronized old/Box.swap(Ljava/lang/String;)Ljava/lang/String; */
#define old_jit_index_old_Box_swap 4
#define old_jit_code_old_Box_swap old_jit_stub_synchronized_L_L

/* static old/Box.wait(II)I */
#define old_jit_index_old_Box_wait 5
#define old_jit_code_old_Box_wait old_jit_stub_static_I_II

#ifdef __cplusplus
}
#endif

#endif
