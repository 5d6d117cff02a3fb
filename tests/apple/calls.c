/* Calls the stubs of calls.list, which were made for the `host` profile, as another system does. */
#include <stdio.h>
#include <stdlib.h>

#include "t_stubs.h"

/* The profile's offsets are all within it, and with zeros no slow path is taken. */
static void* thread[32];
void* thread_word;
static void* teb[0x1480 / sizeof(void*) + 64]; /* Windows's, as far as its TlsSlots. */
static int attachments;

static const void* method_at(int index) {
  static gangway_code method[2];
  method[1] = t_table.natives[index];
  return method;
}
#define METHOD(name) method_at(t_index_##name)

struct pair {
  int64_t words[2];
};

long double weigh(struct pair a, struct pair b, struct pair c, struct pair d, int8_t e, int16_t f,
                  uint8_t g, int32_t h) {
  return a.words[0] + b.words[0] + c.words[0] + d.words[1] + e * 1e1 + f * 1e2 + g * 1e4 + h * 1e7;
}

static void set_x18(uintptr_t value) {
  (void)value;
#ifdef __aarch64__
  __asm__ volatile("mov x18, %0" : : "r"(value) : "memory");
#endif
}

struct record {
  const struct record* callers;
};
static const struct record* callers_record;

/* Gives x18, or on x86-64 what it would hold, if the stub's record lies between this function's and
 * its caller's. */
uint64_t inspect(void) {
  uint64_t x18 = 1818;
#ifdef __aarch64__
  __asm__ volatile("mov %0, x18" : "=r"(x18));
#endif
  const struct record* own = __builtin_frame_address(0);
  return own->callers->callers == callers_record ? x18 : 0;
}

static void* attach(const gangway_callback* callback) {
  (void)callback;
  ++attachments;
  return thread;
}

static int32_t compare(void* given_thread, void* sign, void* a, void* b) {
  if (given_thread != thread) abort();
  return *(int*)sign * (*(int*)a - *(int*)b);
}

static int32_t pack(void* no_thread, void* data, int64_t a, int64_t b, int64_t c, int64_t d,
                    int64_t e, int64_t f, int64_t g, int64_t h, int8_t i, uint8_t j, int16_t k) {
  (void)no_thread, (void)data;
  return (int32_t)(a + b + c + d + e + f + g + h) + i * 100 + j * 1000 + k * 1000000;
}

static void sort(const char* how, intptr_t thread_offset) {
  int numbers[] = {2, 3, 1}, sign = -1;
  t_handler_compare* handler = compare;
  t_callback_compare.handler = (gangway_code)handler;
  t_callback_compare.data = &sign;
  t_callback_compare.attach = attach;
  t_callback_compare.thread_offset = thread_offset;
  attachments = 0;
  set_x18((uintptr_t)teb);
  t_call_qsort(thread, METHOD(qsort), numbers, 3, sizeof(int), (const void*)t_upcall_compare);
  printf("%s: %d %d %d, %s\n", how, numbers[0], numbers[1], numbers[2],
         attachments == 0 ? "found inline" : "attached");
}

int main(void) {
  t_call_printf(thread, METHOD(printf), "variadic: %d %g %s\n", -3, 2.5, "text");

  const div_t quotient = t_pass_div(div_t, thread, METHOD(div), 7, 2);
  printf("imported: %d %d\n", quotient.quot, quotient.rem);

  const struct pair pair = {{1, 2}};
  printf("packed, down: %.0f\n",
         (double)t_pass_weigh(thread, METHOD(weigh), pair, pair, pair, pair, -1, -2, 200, 4));
  t_handler_pack* handler = pack;
  t_callback_pack.handler = (gangway_code)handler;
  printf("packed, up: %d\n", t_upcall_pack(1, 2, 3, 4, 5, 6, 7, 8, -1, 200, 7));

  callers_record = __builtin_frame_address(0);
  set_x18(1818);
  printf("through a chain of records: %d\n", (int)t_call_inspect(thread, METHOD(inspect)));

#ifdef _WIN32
  teb[0x1480 / sizeof(void*) + 63] = thread;
  sort("key", gangway_tls_slot_offset(63));
  sort("key that is elsewhere", gangway_tls_slot_offset(64));
#else
  /* Linux leaves zero in the register that keys count from, so any word's address gives a key. */
  const unsigned long key = (uintptr_t)&thread_word / sizeof(void*);
  thread_word = thread;
  sort("key", gangway_key_offset(key, thread));
  sort("key that is elsewhere", gangway_key_offset(key, &attachments));
#endif
  sort("thread-local variable", GANGWAY_THREAD_OFFSET(thread_word));
  return 0;
}
