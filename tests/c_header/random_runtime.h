/* Between random_runtime.c and the C that random_test.py writes. */
#pragma once

#include <stddef.h>

struct test_value {
  size_t size;
  void (*mask)(void* value); /* Sets every bit that is not padding. */
};

struct test_case {
  int row;
  int count; /* Of the values. The last case has none. */
  const struct test_value* values;
  int (*has_layout)(void);                 /* As `gangway list --json` gives it. */
  void (*call_back)(void (*upcall)(void)); /* Null for a downcall. */
};

extern const struct test_case cases[];

void fill(void* at, size_t size);
long first_bit(const void* at, size_t size);
