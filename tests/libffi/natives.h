/* What write_natives.py generates. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__x86_64__)
#define OTHER_ABI __attribute__((ms_abi))
#elif defined(__arm__)
#define OTHER_ABI __attribute__((pcs("aapcs")))
#else
#define OTHER_ABI
#endif

enum { kMostArguments = 18, kLargestValue = 2048 };

/* Each native stores its arguments here, and takes its result from here. */
extern struct Exchange {
  unsigned char seen[kMostArguments][kLargestValue];
  unsigned char result[kLargestValue];
} exchange;

struct NativeCase {
  const char* types; /* The result and then the arguments: a letter, or members in braces. */
  int fixed_count;   /* Negative unless it is variadic. */
  int has_other_abi;
  void (*native)(void);
  void (*caller)(void (*function)(void), void* result, void** arguments);
  size_t sizes[kMostArguments];
};

extern const struct NativeCase native_cases[];
extern const size_t native_case_count;

#ifdef __cplusplus
}
#endif
