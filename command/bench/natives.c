#include "natives.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

void empty_none(void* env, void* object) {}
void empty_ints(void* env, void* object, int a, int b, int c, int d, int e, int f) {}
void empty_refs(void* env, void* object, void* a, void* b, void* c, void* d, void* e, void* f) {}
void empty_critical_none(void) {}
void empty_critical_ints(int a, int b, int c, int d, int e, int f) {}

unsigned long counted_calls;

void counted_none(void* env, void* object) { counted_calls += env && object; }

void counted_ints(void* env, void* object, int a, int b, int c, int d, int e, int f) {
  if (env && object) counted_critical_ints(a, b, c, d, e, f);
}

void counted_refs(void* env, void* object, void* a, void* b, void* c, void* d, void* e, void* f) {
  if (a && b && c && d && e && f) counted_none(env, object);
}

void counted_critical_none(void) { ++counted_calls; }

void counted_critical_ints(int a, int b, int c, int d, int e, int f) {
  counted_calls += a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6;
}

uintptr_t native_result;

uint64_t empty_integer(void) { return native_result; }
double empty_real(void) { return 0; }

uint64_t counted_integer(void) {
  ++counted_calls;
  return native_result;
}

double counted_real(void) {
  ++counted_calls;
  return 0;
}

unsigned long slow_calls;

uintptr_t counted_slow_path(void) {
  ++slow_calls;
  return 0;
}
