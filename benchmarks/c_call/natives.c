#include "natives.h"

size_t bench_calls;

bench_pair bench_add(bench_pair a, bench_pair b) { return (bench_pair){a.x + b.x, a.y + b.y}; }

bench_pair bench_add_counted(bench_pair a, bench_pair b) {
  bench_calls += a.x == 1 && a.y == 2 && b.x == 3 && b.y == 4;
  return bench_add(a, b);
}

int bench_sum(int a, int b, int c, int d, int e, int f) { return a + b + c + d + e + f; }

int bench_sum_counted(int a, int b, int c, int d, int e, int f) {
  bench_calls += a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6;
  return bench_sum(a, b, c, d, e, f);
}

int bench_subtract(int a, int b) { return a - b; }

int bench_subtract_counted(int a, int b) {
  bench_calls += a == 1 && b == 2;
  return a - b;
}

int bench_compare(const void* a, const void* b) { return a < b; }

int bench_compare_counted(const void* a, const void* b) {
  bench_calls += (const char*)a + 1 == b;
  return a < b;
}

int bench_handler(void* thread, void* data, const void* a, const void* b) {
  (void)thread, (void)data;
  return a < b;
}

int bench_handler_counted(void* thread, void* data, const void* a, const void* b) {
  (void)thread, (void)data;
  return bench_compare_counted(a, b);
}

void bench_pointers_handler(void* thread, void* counted, int* result,
                            const void** const* arguments) {
  (void)thread;
  const void *a = *arguments[0], *b = *arguments[1];
  *result = counted ? bench_compare_counted(a, b) : a < b;
}

void bench_call_back(bench_comparer comparer, size_t count) {
  static const char items[2];
  for (; count != 0; --count) comparer(&items[0], &items[1]);
}
