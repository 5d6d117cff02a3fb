#include "natives.h"

size_t bench_calls;

bench_pair bench_add(bench_pair a, bench_pair b) { return (bench_pair){a.x + b.x, a.y + b.y}; }

bench_pair bench_add_counted(bench_pair a, bench_pair b) {
  bench_calls += a.x == 1 && a.y == 2 && b.x == 3 && b.y == 4;
  return bench_add(a, b);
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

void bench_call_back(bench_comparer comparer, size_t count) {
  static const char items[2];
  for (; count != 0; --count) comparer(&items[0], &items[1]);
}
