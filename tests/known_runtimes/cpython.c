/* A lock that is released by a call, and errno with no thread record. */
#include <errno.h>

#include "mock.h"

struct functions {
  void* (*save_thread)(void);
  void (*restore_thread)(void* token);
  int* (*errno_location)(void);
};

struct method {
  gangway_code native;
  const gangway_prepared* prepared;
  const struct functions* functions;
};

struct quotient {
  int64_t whole;
  double rest;
};

static bool has_lock = true;
static int errno_lookups;

static void* save_thread(void) {
  CHECK(has_lock);
  has_lock = false;
  return &has_lock;
}

static void restore_thread(void* token) {
  CHECK(token == &has_lock && !has_lock);
  has_lock = true;
  errno = EINTR; /* As a wait for the lock may. */
}

static int* errno_location(void) { return ++errno_lookups, &errno; }

static int fail(int code) { return errno = code, has_lock ? -1 : -2; }

static struct quotient divide(int a, double b) {
  CHECK(!has_lock);
  errno = EDOM;
  return (struct quotient){(int64_t)(a / b), a - b * (int)(a / b)};
}

static void compare(void* thread, void* data, int* result, const int* const* const* arguments) {
  CHECK(thread == NULL && data == &has_lock);
  *result = **arguments[0] - **arguments[1];
}

static void call(const gangway_stub* stub, struct method* method, void* result, void** arguments) {
  errno = 0;
  ((void (*)(void*, struct method*, void*, void**))stub->code)(NULL, method, result, arguments);
  CHECK(has_lock);
}

static void run(void) {
  static const struct functions functions = {save_thread, restore_thread, errno_location};
  struct method method = {(gangway_code)fail, NULL, &functions};
  void* code[] = {&(int){ENOENT}};
  int64_t result = 0;
  call(STUB(fail, "c errno (i32) -> i32", method), &method, &result, code);
  CHECK(result == -2 && errno == ENOENT);
  call(STUB(fail_fast, "c fast errno (i32) -> i32", method), &method, &result, code);
  CHECK(result == -1 && errno == ENOENT);
  errno_lookups = 0;
  call(STUB(unchecked, "c (i32) -> i32", method), &method, &result, code);
  CHECK(result == -2 && errno == EINTR && errno_lookups == 0);

  struct quotient quotient = {0};
  method.native = (gangway_code)divide;
  call(STUB(divide, "c errno (i32, f64) -> {i64, f64}", method), &method, &quotient,
       (void*[]){&(int){8}, &(double){2.5}});
  CHECK(quotient.whole == 3 && quotient.rest == 0.5 && errno == EDOM);

  int numbers[] = {3, -1, 2};
  qsort(numbers, 3, sizeof(int),
        (int (*)(const void*, const void*))CALLBACK(compare, "upcall critical (ptr, ptr) -> i32",
                                                    compare, &has_lock));
  CHECK(numbers[0] == -1 && numbers[1] == 2 && numbers[2] == 3);
}
