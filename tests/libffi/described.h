/* What write_described.py generates. */
#pragma once

#include <ffi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { kLargestDescribed = 4096 };

/* Each native is `T (int 1, T value, double 2, long 3)`. It stores its value here if the others are
 * right, and returns the bytes of `described_result`. */
extern unsigned char described_seen[kLargestDescribed], described_result[kLargestDescribed];

struct DescribedCase {
  const char* declaration;
  ffi_type* type;
  int is_settled; /* The description gives the place of every member. */
  void (*native)(void);
  void (*caller)(void (*function)(void), void* result, const void* value);
  void (*mark)(void* value); /* Sets every bit that is not padding. */
};

extern const struct DescribedCase described_cases[];
extern const size_t described_case_count;

#ifdef __cplusplus
}
#endif
