/* The package gangway-call, from C, linked with no C++ library. */
#include <errno.h>
#include <gangway/call.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_REFUSED(call, cause) CHECK(!(call) && strstr(gangway_prepare_error(), cause) != NULL)

/* Of `plain`, with the `pointers` entry and TRAMPOLINES trampolines. */
extern const gangway_generic_table own_generic;
extern const gangway_generic_table host_generic; /* The same of `host`, which has threads. */
enum { TRAMPOLINES = 4 };

static void check(bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\nthe last error: %s\n", line, condition, gangway_prepare_error());
  exit(1);
}

static int allocations_left = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names. */
void* __real_malloc(size_t size);
void* __wrap_malloc(size_t size) {
  if (allocations_left == 0) return NULL;
  if (allocations_left > 0) --allocations_left;
  return __real_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void call_once(const char* signature, gangway_code function, void* result,
                      void* const* arguments) {
  gangway_prepared* prepared = gangway_prepare(signature);
  CHECK(prepared != NULL);
  gangway_call(prepared, function, result, arguments);
  gangway_prepared_free(prepared);
}

static void test_the_c_library(void) {
  int seven = -7, two = 2;
  div_t quotient;
  call_once("(i32, i32) -> {i32, i32}", (gangway_code)div, &quotient, (void*[]){&seven, &two});
  CHECK(quotient.quot == -3 && quotient.rem == -1);

  char text[32], *to = text;
  size_t size = sizeof text;
  const char* format = "%d %.1f";
  double half = 0.5;
  intptr_t length = -1;
  call_once(" ( ptr,usize , ptr, ..., i32, f64 )->i32\n", (gangway_code)snprintf, &length,
            (void*[]){&to, &size, &format, &seven, &half});
  CHECK(length == 6 && strcmp(text, "-7 0.5") == 0);
}

static void fail(void) { errno = EDOM; }

static void test_errno_is_the_functions(void) {
  for (int is_asked = 0; is_asked < 2; ++is_asked) {
    gangway_prepared* prepared = gangway_prepare(is_asked ? "errno ()" : "()");
    CHECK(prepared != NULL);
    errno = 0;
    gangway_call(prepared, fail, NULL, NULL);
    CHECK(errno == EDOM);
    gangway_prepared_free(prepared);
  }
}

static void test_refusals(void) {
  CHECK_REFUSED(gangway_prepare(NULL), "null");
  CHECK_REFUSED(gangway_prepare(""), "expected a signature");
  CHECK_REFUSED(gangway_prepare("(int)"), "column 2: unknown type 'int'");
  CHECK_REFUSED(gangway_prepare("({u8[300000]})"), "more than");
  CHECK_REFUSED(gangway_prepare("upcall (i32)"), "gangway_prepare_for");
  CHECK_REFUSED(gangway_prepare("(thread, i32)"), "gangway_prepare_for");
  CHECK_REFUSED(gangway_prepare_for(NULL, "c ()"), "null");
  CHECK_REFUSED(gangway_prepare_for(&own_generic, "static ()V"), "lacks what this call needs");
  CHECK_REFUSED(gangway_prepare_for(&own_generic, "upcall ()"), "lacks what this call needs");
  gangway_generic_table later = own_generic;
  ++later.version;
  CHECK_REFUSED(gangway_prepare_for(&later, "c ()"), "another version");
  gangway_prepared_free(NULL);
  gangway_trampoline_free(NULL);
}

static void test_each_allocation_may_fail(void) {
  static char signature[8192] = "(i32";
  for (int i = 1; i < 1024; ++i) memcpy(signature + strlen(signature), ", {i8}", 7);
  signature[strlen(signature)] = ')';
  gangway_prepared* prepared = NULL;
  int allowed = 0;
  for (; !prepared; ++allowed) {
    allocations_left = allowed;
    prepared = gangway_prepare(signature);
    allocations_left = -1;
    CHECK(prepared || strcmp(gangway_prepare_error(), "out of memory") == 0);
  }
  CHECK(allowed > 1);
  gangway_prepared_free(prepared);
}

static void add(void* thread, const int* data, int* result, void* const* arguments) {
  (void)thread;
  *result = *data + *(int*)arguments[0];
}

static const gangway_trampoline* take(const gangway_prepared* upcall, int* addend) {
  return gangway_trampoline_take(&own_generic, upcall,
                                 &(gangway_callback){.handler = (gangway_code)add, .data = addend});
}

static void* take_and_call_often(void* upcall) {
  for (int i = 0; i < 2000; ++i) {
    const gangway_trampoline* trampoline = take(upcall, &i);
    CHECK(trampoline && ((int (*)(int))trampoline->function)(5) == i + 5);
    gangway_trampoline_free(trampoline);
  }
  return NULL;
}

static void test_trampolines(void) {
  gangway_prepared* upcall = gangway_prepare_for(&own_generic, "upcall critical (i32) -> i32");
  gangway_prepared* downcall = gangway_prepare_for(&own_generic, "c (i32) -> i32");
  int addends[TRAMPOLINES] = {10, 20, 30, 40};
  CHECK_REFUSED(take(downcall, addends), "not prepared as an upcall");
  CHECK_REFUSED(gangway_trampoline_take(&own_generic, upcall, &(gangway_callback){0}), "a handler");
  gangway_prepared* normal = gangway_prepare_for(&host_generic, "upcall (i32) -> i32");
  const gangway_callback lone_handler = {.handler = (gangway_code)add};
  CHECK_REFUSED(gangway_trampoline_take(&host_generic, normal, &lone_handler), "`attach`");
  gangway_prepared_free(normal);
  const gangway_trampoline* taken[TRAMPOLINES];
  for (int i = 0; i < TRAMPOLINES; ++i) CHECK((taken[i] = take(upcall, &addends[i])) != NULL);
  CHECK_REFUSED(take(upcall, addends), "--trampolines");
  for (int i = 0; i < TRAMPOLINES; ++i) {
    CHECK(((int (*)(int))taken[i]->function)(1) == addends[i] + 1);
    gangway_trampoline_free(taken[i]);
  }
  pthread_t other;
  CHECK(pthread_create(&other, NULL, take_and_call_often, upcall) == 0);
  take_and_call_often(upcall);
  pthread_join(other, NULL);
  gangway_prepared_free(upcall);
  gangway_prepared_free(downcall);
}

static void exit_well(int signal_number) { _Exit(signal_number == SIGABRT ? 0 : 1); }

static void test_a_freed_trampoline_aborts(void) {
  gangway_prepared* upcall = gangway_prepare_for(&own_generic, "upcall critical (i32) -> i32");
  const gangway_trampoline* trampoline = take(upcall, NULL);
  gangway_trampoline_free(trampoline);
  signal(SIGABRT, exit_well);
  ((int (*)(int))trampoline->function)(1);
  CHECK(false);
}

static void test_a_plain_call_of_a_runtimes_table_aborts(void) {
  gangway_prepared* prepared = gangway_prepare_for(&own_generic, "c ()");
  CHECK(prepared != NULL);
  signal(SIGABRT, exit_well);
  gangway_call(prepared, fail, NULL, NULL);
  CHECK(false);
}

int main(int argc, char** argv) {
  /* Each has a run of its own, since it skips the sanitizers' checks at exit. */
  if (argc > 1 && strcmp(argv[1], "table") == 0) test_a_plain_call_of_a_runtimes_table_aborts();
  if (argc > 1 && strcmp(argv[1], "abort") == 0) test_a_freed_trampoline_aborts();
  test_the_c_library();
  test_errno_is_the_functions();
  test_refusals();
  test_each_allocation_may_fail();
  test_trampolines();
  return 0;
}
