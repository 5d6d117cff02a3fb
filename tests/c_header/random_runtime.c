/* Runs the cases of random_test.py, which writes the tables below and the natives. It needs next to
 * nothing of a C library, so that it runs for every target. Value 0 is the result. */
#include "random_runtime.h"

#include <gangway/upcall_table.h>

extern const gangway_table s_table;
extern const gangway_upcall_table s_upcalls;
char* getenv(const char* name);
int write(int descriptor, const void* bytes, unsigned count);

enum { kMostValues = 24, kMostBytes = 4096 };
typedef struct {
  _Alignas(64) unsigned char bytes[kMostBytes];
} buffer;

static const struct test_case* current;
static buffer values[kMostValues], masks[kMostValues], result;
static unsigned arrivals;
static int is_wrong;

void fill(void* at, size_t size) {
  while (size--) ((volatile unsigned char*)at)[size] = 0xff;
}

long first_bit(const void* at, size_t size) {
  for (size_t bit = 0; bit < 8 * size; ++bit) {
    if (((const unsigned char*)at)[bit / 8] >> bit % 8 & 1) return (long)bit;
  }
  return -1;
}

void* value_of(int index) { return &values[index]; }

void give(int index, void* to) {
  for (size_t i = 0; i < current->values[index].size; ++i) {
    ((unsigned char*)to)[i] = values[index].bytes[i];
  }
}

void arrived(int index, const void* at) {
  ++arrivals;
  for (size_t i = 0; i < current->values[index].size; ++i) {
    is_wrong |= (((const unsigned char*)at)[i] ^ values[index].bytes[i]) & masks[index].bytes[i];
  }
}

void extended(long long got, long long wanted) { is_wrong |= got != wanted; }

/* With bit 6 clear in each byte no float is a NaN, which x87 would change. */
static void draw_values(void) {
  static unsigned state = 1;
  for (int index = 0; index < current->count; ++index) {
    const struct test_value* value = &current->values[index];
    for (size_t i = 0; i < value->size; ++i) masks[index].bytes[i] = 0;
    if (value->mask) value->mask(&masks[index]);
    for (size_t i = 0; i < value->size; ++i) {
      state = state * 1664525 + 1013904223;
      values[index].bytes[i] = state >> 24 & 0xbf & masks[index].bytes[i];
    }
  }
  arrivals = 0;
  is_wrong = 0;
}

typedef void entry(void* thread, const void* method, void* to, void* const* arguments);

static void call_down(void) {
  void* arguments[kMostValues];
  for (int i = 1; i < current->count; ++i) arguments[i - 1] = &values[i];
  fill(&result, current->values[0].size);
  entry* stub = (entry*)s_table.stubs[s_table.methods[current->row].stub].code;
  stub(0, &s_table.natives[current->row], &result, arguments);
  arrived(0, &result);
}

static void handler(void* thread, const void* data, void* to, void* const* arguments) {
  (void)thread, (void)data;
  for (int i = 1; i < current->count; ++i) arrived(i, arguments[i - 1]);
  give(0, to);
}

static void call_back(void) {
  const gangway_upcall* upcall = s_upcalls.upcalls;
  while (upcall->method != &s_table.methods[current->row]) ++upcall;
  upcall->callback->handler = (gangway_code)handler;
  current->call_back(upcall->function);
}

/* A letter for each case from number $FIRST on, so that the test can go on after a crash. */
__attribute__((visibility("default"))) int main(void) {
  int first = 0;
  for (const char* digit = getenv("FIRST"); *digit; ++digit) first = 10 * first + *digit - '0';
  for (current = &cases[first]; current->count; ++current) {
    draw_values();
    current->call_back ? call_back() : call_down();
    is_wrong |= arrivals != (unsigned)current->count;
    write(1, current->has_layout() ? (is_wrong ? "w" : ".") : "l", 1);
  }
  return 0;
}
