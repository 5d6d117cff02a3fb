/* In a file of their own, so that no call to them is inlined. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  double x, y;
} bench_pair;

typedef int (*bench_comparer)(const void* a, const void* b);

/* The `counted` ones add to bench_calls when they get the arguments that the loops pass: the pairs
 * {1, 2} and {3, 4}, the ints from 1 up, or two pointers a byte apart. */
extern size_t bench_calls;

bench_pair bench_add(bench_pair a, bench_pair b);
bench_pair bench_add_counted(bench_pair a, bench_pair b);

int bench_sum(int a, int b, int c, int d, int e, int f);
int bench_sum_counted(int a, int b, int c, int d, int e, int f);
int bench_subtract(int a, int b);
int bench_subtract_counted(int a, int b);

int bench_compare(const void* a, const void* b);
int bench_compare_counted(const void* a, const void* b);
int bench_handler(void* thread, void* data, const void* a, const void* b);
int bench_handler_counted(void* thread, void* data, const void* a, const void* b);
void bench_pointers_handler(void* thread, void* counted, int* result,
                            const void** const* arguments);

/* The C library that calls back. */
void bench_call_back(bench_comparer comparer, size_t count);

#ifdef __cplusplus
}
#endif
