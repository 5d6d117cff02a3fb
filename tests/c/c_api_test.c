/* The C API, from C: a small runtime describes itself, compiles stubs and calls through them. */
#include <gangway/c_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"

struct method {
  void* declaring_class;
  gangway_code native;
  gangway_code (*resolve)(struct method*);
  const gangway_stub* stub;
};

struct thread {
  uint32_t flags;
  uint32_t state;
  const char* exception;
  struct method** top_frame;
  void* jni_env;
  void (*suspend)(struct thread*);
  void (*leave)(struct thread*, void*, uint32_t);
  void (*deliver_exception)(struct thread*);
  gangway_code lock, unlock;
  int deliveries;
};

static void set_offset(gangway_profile* profile, const char* key, size_t offset) {
  char path[64];
  snprintf(path, sizeof path, "layout%zu.%s", 8 * sizeof(void*), key);
  CHECK(gangway_profile_set_number(profile, path, (int64_t)offset));
}

#define SET(table, type, field) set_offset(profile, #table "." #field, offsetof(struct type, field))

static gangway_profile* describe_runtime(void) {
  gangway_profile* profile = gangway_profile_new(NULL);
  CHECK(gangway_profile_set_text(profile, "policy.transition", "fence"));
  set_offset(profile, "reference_size", sizeof(void*));
  SET(thread, thread, flags);
  SET(thread, thread, state);
  SET(thread, thread, exception);
  SET(thread, thread, top_frame);
  SET(thread, thread, jni_env);
  SET(entry_points, thread, suspend);
  SET(entry_points, thread, leave);
  SET(entry_points, thread, deliver_exception);
  SET(entry_points, thread, lock);
  SET(entry_points, thread, unlock);
  SET(method, method, declaring_class);
  SET(method, method, native);
  SET(method, method, resolve);
  return profile;
}

/* Objects are ints, and a collection moves each to the next. */
static int heap[2] = {0, 0};

static void suspend(struct thread* thread) {
  const gangway_stub* stub = (*thread->top_frame)->stub;
  const uint8_t* return_address = __builtin_return_address(0);
  bool is_recorded = false;
  for (uint32_t i = 0; i < stub->safepoint_count; ++i) {
    const gangway_safepoint* at = &stub->safepoints[i];
    is_recorded |= (uintptr_t)stub->code + at->return_offset == (uintptr_t)return_address &&
                   at->result == GANGWAY_RESULT_HANDLE;
  }
  CHECK(is_recorded);
  CHECK(stub->root_count == 1);
  int** root = (int**)thread->top_frame - 1;
  (*root)[1] = **root;
  ++*root;
  thread->flags = 0;
}

static void leave(struct thread* thread, void* result, uint32_t state) {
  (void)thread, (void)result, (void)state;
}

static void deliver_exception(struct thread* thread) { ++thread->deliveries; }

static struct thread* thread_of(void* env) {
  return (struct thread*)((char*)env - offsetof(struct thread, jni_env));
}

static int** store(void* env, int** self, int32_t a, double b) {
  **self = a - (int)b;
  thread_of(env)->flags = 1;
  return self;
}

static int32_t divide(void* env, void* owner, int32_t a, int32_t b) {
  (void)owner;
  if (b == 0) thread_of(env)->exception = "division by zero";
  return b == 0 ? -1 : a / b;
}

static gangway_code resolve_to_divide(struct method* method) {
  return method->native = (gangway_code)divide;
}

static const struct thread kNewThread = {
    .suspend = suspend, .leave = leave, .deliver_exception = deliver_exception};

static gangway_generator* generator;
static gangway_cache* cache;

static void* bind_lazily_and_throw(void* code) {
  const gangway_compiled* compiled = compile_line(cache, generator, "static fast (II)I");
  CHECK(compiled != NULL);
  struct thread thread = kNewThread;
  struct method method = {.native = compiled->stub.binder, .resolve = resolve_to_divide};
  int32_t (*stub)(void*, void*, int32_t, int32_t) =
      (int32_t(*)(void*, void*, int32_t, int32_t))compiled->stub.code;
  CHECK(stub(&thread, &method, 42, 6) == 7);
  CHECK(method.native == (gangway_code)divide && thread.deliveries == 0);
  CHECK(stub(&thread, &method, 1, 0) == 0);
  CHECK(thread.exception != NULL && thread.deliveries == 1);

  CHECK(strcmp(gangway_error(), "no error") == 0 && gangway_error_code() == GANGWAY_ERROR_NONE);
  CHECK_REFUSED(gangway_profile_new("on another thread"), "on another thread");
  *(gangway_code*)code = compiled->stub.code;
  gangway_compiled_free(compiled);
  return NULL;
}

static void test_threads_share_code_but_not_errors(void) {
  CHECK_REFUSED(gangway_profile_new("on the first thread"), "host-jit");
  pthread_t threads[4];
  gangway_code code[4];
  for (int i = 0; i < 4; ++i) {
    CHECK(pthread_create(&threads[i], NULL, bind_lazily_and_throw, &code[i]) == 0);
  }
  for (int i = 0; i < 4; ++i) CHECK(pthread_join(threads[i], NULL) == 0 && code[i] == code[0]);
  CHECK(strstr(gangway_error(), "on the first thread") != NULL);
}

static void test_generated_bytes_are_those_that_run(void) {
  const gangway_compiled* bytes = generate_line(generator, "([BJ)[B");
  const gangway_compiled* live = compile_line(cache, generator, "([BJ)[B");
  CHECK(bytes != NULL && live != NULL);
  CHECK(bytes->stub.code == NULL && bytes->stub.binder == NULL && bytes->stub.root_count == 2);
  CHECK(((uintptr_t)live->stub.code & ~(uintptr_t)1) ==
        ((uintptr_t)live->code_bytes & ~(uintptr_t)1));
  CHECK(bytes->stub.code_size == live->stub.code_size && bytes->binder_size == live->binder_size);
  CHECK(bytes->stub.code_size > 0 && bytes->binder_size > 0 && bytes->stub.caller_offset > 0);
  CHECK(memcmp(bytes->code_bytes, live->code_bytes, live->stub.code_size) == 0);
  CHECK(memcmp(bytes->binder_bytes, live->binder_bytes, live->binder_size) == 0);
  gangway_compiled_free(bytes);
  gangway_compiled_free(live);
}

static void test_a_full_cache_refuses_until_code_is_freed(void) {
  gangway_cache* small = gangway_cache_new(4096, 0);
  const gangway_compiled* held[200];
  char descriptor[256] = "fast (";
  int count = 0;
  do {
    CHECK(count < 200);
    snprintf(descriptor + 6 + count, sizeof descriptor - 6 - count, "I)V");
    held[count] = compile_line(small, generator, descriptor);
  } while (held[count++] != NULL);
  CHECK(count > 2 && strstr(gangway_error(), "full") != NULL);
  CHECK(gangway_error_code() == GANGWAY_ERROR_CACHE_FULL);
  for (int i = 0; i < count; ++i) gangway_compiled_free(held[i]);
  held[0] = compile_line(small, generator, descriptor);
  CHECK(held[0] != NULL);
  gangway_compiled_free(held[0]);
  gangway_cache_free(small);
}

static void test_bad_keys_change_nothing(void) {
  gangway_profile* profile = describe_runtime();
  CHECK_REFUSED(gangway_profile_set_number(profile, "layout64.thread.flag", 0), "mean 'flags'?");
  CHECK_REFUSED(gangway_profile_set_number(profile, "layout32.threads.flags", 0), "no table");
  CHECK_REFUSED(gangway_profile_set_number(profile, "layout32.lock_word", INT64_MAX), "range");
  CHECK_REFUSED(gangway_profile_set_number(profile, "layout64.poll_mask", -1), "range");
  CHECK_REFUSED(gangway_profile_set_number(profile, "policy.hooks", 2), "0 or 1");
  CHECK_REFUSED(gangway_profile_set_number(profile, "entry", 0), "takes text");
  CHECK_REFUSED(gangway_profile_set_number(profile, "version", 1), "no value");
  CHECK_REFUSED(gangway_profile_set_number(profile, "layout32.thread", 1), "no value");
  CHECK_REFUSED(gangway_profile_set_number(profile, "registers.aarch64", 1), "no value");
  CHECK_REFUSED(gangway_profile_set_text(profile, "policy.hooks", "true"), "not the text");
  CHECK_REFUSED(gangway_profile_set_text(profile, "entry", "stack"), "c, registers, array");
  CHECK_REFUSED(gangway_profile_set_text(profile, "registers.mips.method", "a0"), "mips");
  CHECK_REFUSED(gangway_profile_set_text(profile, "registers.arm.preserved", "r4 x9"), "x9");
  CHECK_REFUSED(gangway_profile_set_text(profile, "", ""), "unknown key");
  gangway_generator* unharmed = gangway_generator_new(profile, NULL);
  CHECK(unharmed != NULL);
  gangway_generator_free(unharmed);

  set_offset(profile, "thread.state", offsetof(struct thread, exception));
  CHECK_REFUSED(gangway_generator_new(profile, NULL), "overlaps");
  gangway_profile_free(profile);
}

/* Each role is given its register, since the checker finds the one that is given twice. */
static void test_register_conventions(void) {
  gangway_profile* profile = gangway_profile_new("host-jit");
  CHECK(gangway_profile_set_text(profile, "registers.i686.thread", "FS"));
  CHECK(gangway_profile_set_number(profile, "registers.arm64.slot_for_each_argument", 1));
  CHECK(gangway_profile_set_text(profile, "registers.aarch64.preserved", ""));
  CHECK(gangway_profile_set_text(profile, "registers.arm64.core_arguments", " x2, x20 x21 "));
  CHECK_REFUSED(gangway_generator_new(profile, NULL), "thread.self");
  CHECK(gangway_profile_set_text(profile, "registers.x86.thread", "esi"));
  gangway_generator* changed = gangway_generator_new(profile, NULL);
  CHECK(changed != NULL);
  gangway_generator_free(changed);
  CHECK(gangway_profile_set_text(profile, "registers.arm64.method", "x21"));
  CHECK_REFUSED(gangway_generator_new(profile, NULL), "x21 is in `method` already");
  gangway_profile_free(profile);
}

static void test_bad_arguments(void) {
  gangway_profile* profile = gangway_profile_new("host");
  CHECK_REFUSED(gangway_generator_new(profile, "mips"), "unknown target");
  CHECK_REFUSED(gangway_generator_new(NULL, NULL), "is null");
  CHECK_REFUSED(gangway_profile_set_text(profile, NULL, "c"), "is null");
  CHECK_REFUSED(gangway_profile_set_text(profile, "entry", NULL), "is null");
  CHECK_REFUSED(gangway_profile_set_number(NULL, "policy.hooks", 1), "is null");
  CHECK_REFUSED(generate_line(NULL, "()V"), "is null");
  CHECK_REFUSED(generate_line(generator, "(Q)V"), "malformed");
  CHECK_REFUSED(generate_line(generator, "errno ()V"), "errno_address");
  CHECK_REFUSED(generate_line(generator, "static synchronized critical ()V"), "synchronized");
  CHECK_REFUSED(compile_line(NULL, generator, "()V"), "is null");
  CHECK_REFUSED(gangway_cache_new(1, 0), "4 KiB");
  CHECK_REFUSED(gangway_cache_new(0, 8), "unknown options");
  gangway_profile_free(profile);
  gangway_profile_free(NULL);
  gangway_generator_free(NULL);
  gangway_cache_free(NULL);
}

static void test_failures_have_codes(void) {
  gangway_profile* profile = describe_runtime();
  CHECK_CODE(gangway_profile_new("absent"), NOT_FOUND);
  CHECK_CODE(gangway_profile_set_number(profile, "policy.hooks", 2), BAD_PROFILE);
  CHECK_CODE(gangway_profile_set_number(profile, "policy.hoax", 1), NOT_FOUND);
  CHECK_CODE(generate_line(generator, "(Q)V"), BAD_INPUT);
  CHECK_CODE(generate_line(generator, "errno ()V"), BAD_PROFILE);
  CHECK_CODE(compile_line(cache, generator, "errno ()V"), BAD_PROFILE);
  set_offset(profile, "thread.state", offsetof(struct thread, exception));
  CHECK_CODE(gangway_generator_new(profile, NULL), BAD_PROFILE);
  gangway_profile_free(profile);
}

static void test_code_outlives_its_makers_and_follows_a_moved_object(void) {
  const gangway_compiled* compiled = compile_line(cache, generator, "(ID)Lt/Box;");
  CHECK(compiled != NULL);
  gangway_generator_free(generator);
  gangway_cache_free(cache);
  struct thread thread = kNewThread;
  struct method method = {.native = (gangway_code)store, .stub = &compiled->stub};
  int* (*stub)(void*, void*, int*, int32_t, double) =
      (int* (*)(void*, void*, int*, int32_t, double))compiled->stub.code;
  CHECK(stub(&thread, &method, &heap[0], 10, 3.0) == &heap[1]);
  CHECK(heap[1] == 7 && thread.top_frame == NULL);
  gangway_compiled_free(compiled);
}

int main(void) {
  gangway_profile* profile = describe_runtime();
  generator = gangway_generator_new(profile, NULL);
  gangway_profile_free(profile);
#ifdef _WIN32
  cache = gangway_cache_new(0, GANGWAY_CACHE_ENFORCE_BTI);
#else
  cache = gangway_cache_new(0, GANGWAY_CACHE_GDB | GANGWAY_CACHE_ENFORCE_BTI);
#endif
  CHECK(generator != NULL && cache != NULL);

  test_threads_share_code_but_not_errors();
  test_generated_bytes_are_those_that_run();
  test_a_full_cache_refuses_until_code_is_freed();
  test_bad_keys_change_nothing();
  test_register_conventions();
  test_bad_arguments();
  test_failures_have_codes();
  test_code_outlives_its_makers_and_follows_a_moved_object();
  return 0;
}
