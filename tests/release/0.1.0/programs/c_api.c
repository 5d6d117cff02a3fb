/* Package gangway-c, and the records of <gangway/method_table.h>, in C99. */
#include <gangway/c_api.h>
#include <string.h>

#include "check.h"

#define JOIN(a, b) a##b
#define NAMED(line) JOIN(static_check_, line)
#define STATIC_CHECK(holds) typedef char NAMED(__LINE__)[(holds) ? 1 : -1]
#define FIELD(type, field, offset, size) \
  STATIC_CHECK(offsetof(type, field) == (offset) && sizeof(((type*)0)->field) == (size))
#define WORD sizeof(void*)

STATIC_CHECK(GANGWAY_TABLE_MAGIC == 0x59574e47 && GANGWAY_TABLE_VERSION == 1);
STATIC_CHECK(GANGWAY_KIND_NORMAL == 0 && GANGWAY_KIND_FAST == 1 && GANGWAY_KIND_CRITICAL == 2);
STATIC_CHECK(GANGWAY_STATIC == 1 && GANGWAY_SYNCHRONIZED == 2 && GANGWAY_CAPTURES_ERRNO == 4);
STATIC_CHECK(GANGWAY_RESULT_NONE == 0 && GANGWAY_RESULT_PRIMITIVE == 1);
STATIC_CHECK(GANGWAY_RESULT_HANDLE == 2 && GANGWAY_RESULT_REFERENCE == 3);
STATIC_CHECK(GANGWAY_CACHE_GDB == 1 && GANGWAY_CACHE_PERF_MAP == 2);
STATIC_CHECK(GANGWAY_CACHE_ENFORCE_BTI == 4);

STATIC_CHECK(sizeof(gangway_safepoint) == 8);
FIELD(gangway_safepoint, return_offset, 0, 4);
FIELD(gangway_safepoint, result, 4, 4);

STATIC_CHECK(sizeof(gangway_stub) == 3 * WORD + 32);
FIELD(gangway_stub, code, 0, WORD);
FIELD(gangway_stub, binder, WORD, WORD);
STATIC_CHECK(offsetof(gangway_stub, safepoints) == 2 * WORD);
FIELD(gangway_stub, safepoint_count, 3 * WORD, 4);
FIELD(gangway_stub, code_size, 3 * WORD + 4, 4);
FIELD(gangway_stub, root_count, 3 * WORD + 8, 4);
FIELD(gangway_stub, result_offset, 3 * WORD + 12, 4);
FIELD(gangway_stub, caller_offset, 3 * WORD + 16, 4);
FIELD(gangway_stub, return_offset, 3 * WORD + 20, 4);
FIELD(gangway_stub, spilled_registers, 3 * WORD + 24, 4);
FIELD(gangway_stub, spill_offset, 3 * WORD + 28, 4);

STATIC_CHECK(sizeof(gangway_method) == 28);
FIELD(gangway_method, class_name, 0, 4);
FIELD(gangway_method, name, 4, 4);
FIELD(gangway_method, descriptor, 8, 4);
FIELD(gangway_method, jni_short_name, 12, 4);
FIELD(gangway_method, jni_long_name, 16, 4);
FIELD(gangway_method, stub, 20, 4);
FIELD(gangway_method, kind, 24, 2);
FIELD(gangway_method, flags, 26, 2);

STATIC_CHECK(sizeof(gangway_table) == 32 + 4 * WORD);
FIELD(gangway_table, magic, 0, 4);
FIELD(gangway_table, version, 4, 4);
FIELD(gangway_table, target, 8, 1);
FIELD(gangway_table, entry, 9, 1);
FIELD(gangway_table, transition, 10, 1);
FIELD(gangway_table, reference_size, 11, 1);
FIELD(gangway_table, fingerprint, 12, 4);
FIELD(gangway_table, profile_name, 16, 4);
FIELD(gangway_table, method_count, 20, 4);
FIELD(gangway_table, stub_count, 24, 4);
FIELD(gangway_table, strings_size, 28, 4);
FIELD(gangway_table, strings, 32, WORD);
STATIC_CHECK(offsetof(gangway_table, methods) == 32 + WORD);
STATIC_CHECK(offsetof(gangway_table, stubs) == 32 + 2 * WORD);
FIELD(gangway_table, natives, 32 + 3 * WORD, WORD);

/* Its size may grow. */
FIELD(gangway_compiled, stub, 0, sizeof(gangway_stub));
FIELD(gangway_compiled, code_bytes, sizeof(gangway_stub), WORD);
FIELD(gangway_compiled, binder_bytes, sizeof(gangway_stub) + WORD, WORD);
FIELD(gangway_compiled, binder_size, sizeof(gangway_stub) + 2 * WORD, 4);

struct method {
  void* declaring_class;
  void* unused[2];
  gangway_code native;
};

static int twice(int number) { return 2 * number; }

static gangway_generator* new_generator(void) {
  gangway_profile* blank = gangway_profile_new(NULL);
  CHECK(blank && !gangway_generator_new(blank, NULL) && *gangway_error());
  gangway_profile_free(blank);
  CHECK(!gangway_profile_new("nameless") && strstr(gangway_error(), "nameless"));

  gangway_profile* profile = gangway_profile_new("host");
  const char* native = WORD == 8 ? "layout64.method.native" : "layout32.method.native";
  CHECK(gangway_profile_set_number(profile, native, offsetof(struct method, native)));
  CHECK(gangway_profile_set_number(profile, "policy.spill_preserved", 0));
  CHECK(gangway_profile_set_text(profile, "policy.transition", "fence"));
  CHECK(!gangway_profile_set_text(profile, "policy.nothing", "fence"));
  CHECK(!gangway_generator_new(profile, "pdp11") && strstr(gangway_error(), "pdp11"));
  gangway_generator* generator = gangway_generator_new(profile, NULL);
  gangway_profile_free(profile);
  return generator;
}

static void generate(const gangway_generator* generator) {
  const gangway_compiled* bytes = gangway_generate(generator, "(La;)I", GANGWAY_KIND_FAST,
                                                   GANGWAY_SYNCHRONIZED | GANGWAY_CAPTURES_ERRNO);
  CHECK(bytes && !bytes->stub.code && !bytes->stub.binder && bytes->stub.root_count == 2);
  CHECK(bytes->code_bytes && bytes->stub.code_size && bytes->binder_bytes && bytes->binder_size);
  CHECK(bytes->stub.safepoint_count > 0);
  CHECK(bytes->stub.safepoints[0].return_offset < bytes->stub.code_size);
  gangway_compiled_free(bytes);
  CHECK(!gangway_generate(generator, "(I", GANGWAY_KIND_NORMAL, 0));
}

int main(void) {
  gangway_generator* generator = new_generator();
  CHECK(generator);
  generate(generator);

  gangway_cache* cache = gangway_cache_new(0, GANGWAY_CACHE_GDB | GANGWAY_CACHE_ENFORCE_BTI);
  CHECK(cache);
  const gangway_compiled* compiled =
      gangway_compile(cache, generator, "(I)I", GANGWAY_KIND_CRITICAL, GANGWAY_STATIC);
  gangway_cache_free(cache);
  gangway_generator_free(generator);
  CHECK(compiled && compiled->stub.binder);
  struct method method = {.native = (gangway_code)twice};
  CHECK(((int (*)(void*, struct method*, int))compiled->stub.code)(NULL, &method, 21) == 42);
  gangway_compiled_free(compiled);
  gangway_compiled_free(NULL);
  return 0;
}
