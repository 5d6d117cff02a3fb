/* A JIT in C: it inlines a downcall, and unwinds through a stub in its own code space. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <gangway/c_api_jit.h>
#include <sys/mman.h>
#include <unwind.h>

#include "checks.h"

/* A function that takes one int, keeps the stack aligned, and returns. */
#if defined(__x86_64__)
static const uint8_t prologue[] = {0x50}, epilogue[] = {0x59, 0xc3}; /* push rax; pop rcx; ret */
static const char *const thread = "rbx", *const argument = "rdi", *const result = "rax";
#elif defined(__i386__) /* mov eax, [esp + 4]; sub esp, 28; add esp, 28; ret */
static const uint8_t prologue[] = {0x8b, 0x44, 0x24, 0x04, 0x83, 0xec, 28};
static const uint8_t epilogue[] = {0x83, 0xc4, 28, 0xc3};
static const char *const thread = "ebx", *const argument = "eax", *const result = "eax";
#elif defined(__arm__)  /* push {r4, lr}; pop {r4, pc} */
static const uint8_t prologue[] = {0x10, 0xb5}, epilogue[] = {0x10, 0xbd};
static const char *const thread = "r9", *const argument = "r0", *const result = "r0";
#elif defined(__riscv)  /* addi sp, sp, -16; sd ra, 8(sp); ld ra, 8(sp); addi sp, sp, 16; ret */
static const uint8_t prologue[] = {0x41, 0x11, 0x06, 0xe4};
static const uint8_t epilogue[] = {0xa2, 0x60, 0x41, 0x01, 0x82, 0x80};
static const char *const thread = "s1", *const argument = "a0", *const result = "a0";
#else                   /* stp x29, x30, [sp, #-16]!; ldp x29, x30, [sp], #16; ret */
static const uint8_t prologue[] = {0xfd, 0x7b, 0xbf, 0xa9};
static const uint8_t epilogue[] = {0xfd, 0x7b, 0xc1, 0xa8, 0xc0, 0x03, 0x5f, 0xd6};
static const char *const thread = "x19", *const argument = "x0", *const result = "x0";
#endif

static gangway_generator* generator;

static gangway_place in(const char* name) {
  gangway_register reg;
  CHECK(gangway_register_parse(generator, name, &reg));
  return gangway_place_register(reg);
}

static int subtract(int a, int b) { return a - b; }

static bool write_function(void* data, uint8_t* bytes, uintptr_t address) {
  const gangway_fragment* fragment = data;
  const size_t end = sizeof prologue + fragment->main_size, slow = end + sizeof epilogue;
  const gangway_fragment_home home = {.main_bytes = bytes + sizeof prologue,
                                      .slow_bytes = bytes + slow,
                                      .main = address + sizeof prologue,
                                      .slow = address + slow};
  memcpy(bytes, prologue, sizeof prologue);
  memcpy(bytes + end, epilogue, sizeof epilogue);
  return gangway_fragment_copy(fragment, &home);
}

static void a_fragment_runs_inside_a_function(void) {
  static struct critical_method method = {NULL, (gangway_code)subtract};
  gangway_shape* shape = gangway_shape_new("c critical (i32, i32) -> i32");
  gangway_place arguments[] = {gangway_place_constant(100), in(argument)};
  gangway_call_site site = {.thread = thread,
                            .method = gangway_place_constant((intptr_t)&method),
                            .arguments = arguments,
                            .argument_count = 2,
                            .result = in(result)};
  int32_t most = -1;
  CHECK(gangway_fragment_frame_size(generator, shape, &most));
  const gangway_fragment* fragment = gangway_fragment_new(generator, shape, &site);
  CHECK(fragment != NULL && fragment->frame_size <= most);
  CHECK((fragment->clobbered >> site.result.reg.index & 1) != 0);

  gangway_cache* cache = gangway_cache_new(0, 0);
  const gangway_function function = {
      .name = "from_100",
      .size = sizeof prologue + fragment->main_size + sizeof epilogue + fragment->slow_size};
  const gangway_compiled* installed =
      gangway_cache_install(cache, &function, write_function, (void*)fragment);
  CHECK(installed != NULL && ((int (*)(int))installed->stub.code)(58) == 42);

  arguments[1].reg.index = 64;
  CHECK_REFUSED(gangway_fragment_new(generator, shape, &site), "no register 64");
  site.thread = NULL;
  CHECK_REFUSED(gangway_fragment_new(generator, shape, &site), "no thread");
  gangway_compiled_free(installed);
  gangway_cache_free(cache);
  gangway_fragment_free(fragment);
  gangway_shape_free(shape);
}

#ifndef __arm__
void __register_frame(void* table); /* NOLINT(bugprone-reserved-identifier) */

static _Unwind_Reason_Code count_frame(struct _Unwind_Context* context, void* count) {
  (void)context;
  ++*(int*)count;
  return _URC_NO_REASON;
}

static int stack_depth(void) {
  int count = 0;
  _Unwind_Backtrace(count_frame, &count);
  return count;
}
#endif

/* The `array` entry needs a frame of its own, where others could jump to the native. */
static void the_unwinder_passes_through_copied_bytes(void) {
  gangway_profile* profile = gangway_profile_new("host");
  CHECK(gangway_profile_set_text(profile, "entry", "array"));
  gangway_generator* arrays = gangway_generator_new(profile, NULL);
  gangway_shape* shape = gangway_shape_new("c critical () -> i32");
  const gangway_compiled* stub = gangway_shape_generate(arrays, shape);
  CHECK(stub != NULL && stub->unwind_count != 0 && stub->binder_unwind_count != 0);
  uint8_t* space =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(space != MAP_FAILED);
  memcpy(space, stub->code_bytes, stub->stub.code_size);
  __builtin___clear_cache((char*)space, (char*)space + 2048);

  gangway_function function = {
      .size = stub->stub.code_size, .unwind = stub->unwind, .unwind_count = stub->unwind_count};
  gangway_unwind_home home = {.bytes = space + 2048, .capacity = 1, .distance = -2048};
  home.capacity = gangway_unwind_table(arrays, &function, &home);
  CHECK(home.capacity >= 8 && home.bytes[0] == 0 && home.bytes[3] == 0);
  CHECK(gangway_unwind_table(arrays, &function, &home) == home.capacity);
#ifdef __arm__
  CHECK((home.bytes[3] & 0xf0) == 0x80); /* The compact model. libgcc has no way to register it. */
#else
  typedef uint64_t stub_type(void*, struct critical_method*, const void*);
  stub_type* copy = (stub_type*)(uintptr_t)space;
  struct critical_method method = {NULL, (gangway_code)stack_depth};
  CHECK((int)copy(NULL, &method, NULL) < stack_depth());
  __register_frame(home.bytes);
  CHECK((int)copy(NULL, &method, NULL) == stack_depth() + 1);
  home.distance = INT64_MIN;
  CHECK_REFUSED(gangway_unwind_table(arrays, &function, &home), "2 GiB");
#endif
  function.size = 0;
  CHECK_REFUSED(gangway_unwind_table(arrays, &function, &home), "within the code");
  gangway_compiled_free(stub);
  gangway_shape_free(shape);
  gangway_generator_free(arrays);
  gangway_profile_free(profile);
}

int main(void) {
  generator = new_host_generator();
  a_fragment_runs_inside_a_function();
  the_unwinder_passes_through_copied_bytes();
  gangway_generator_free(generator);
  return 0;
}
