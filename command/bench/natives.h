/* The natives that every variant and every peer calls. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void empty_none(void* env, void* object);
void empty_ints(void* env, void* object, int a, int b, int c, int d, int e, int f);
void empty_refs(void* env, void* object, void* a, void* b, void* c, void* d, void* e, void* f);
void empty_critical_none(void);
void empty_critical_ints(int a, int b, int c, int d, int e, int f);

/* Their twins count the calls that bring the ints 1 to 6, and pointers that are not null. */
extern unsigned long counted_calls;
void counted_none(void* env, void* object);
void counted_ints(void* env, void* object, int a, int b, int c, int d, int e, int f);
void counted_refs(void* env, void* object, void* a, void* b, void* c, void* d, void* e, void* f);
void counted_critical_none(void);
void counted_critical_ints(int a, int b, int c, int d, int e, int f);

/* For shapes with a result. They ignore any arguments, and the first pair return `native_result`.
 */
extern uintptr_t native_result;
uint64_t empty_integer(void);
uint64_t counted_integer(void);
double empty_real(void);
double counted_real(void);

/* Stands for each entry point that only a slow path calls. */
extern unsigned long slow_calls;
uintptr_t counted_slow_path(void);

#ifdef __cplusplus
}
#endif
