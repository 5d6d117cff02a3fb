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
/* These bits of a C function's flags give its convention: 1 ms_abi, 2 sysv_abi, 3 aapcs. */
enum { GANGWAY_CONVENTION_SHIFT = 4, GANGWAY_CONVENTION_MASK = 0x70 };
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
  uint8_t target;     /* A gangway::Target of <gangway/target.h>. */
  uint8_t entry;      /* 0 c, 1 registers, 2 array, 3 pointers */
  uint8_t transition; /* 0 membarrier, 1 fence, 2 cas, 3 token */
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
