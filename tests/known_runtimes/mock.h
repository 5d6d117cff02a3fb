/* What the mock runtimes share. Each follows one profile of examples/known_runtimes, and defines
 * `run`, which is called for the compiled stubs and then, if the entry has them, the generic ones.
 */
#pragma once

#include <gangway/call.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include STUBS_HEADER

#define CHECK(condition) check(condition, #condition, __LINE__)

static bool is_generic;

static inline void check(bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d, with %s stubs: %s\n", line, is_generic ? "generic" : "compiled",
          condition);
  exit(1);
}

/* The stub of a row in the list. */
#define COMPILED(name) (&mock_table.stubs[mock_table.methods[mock_index_##name].stub])

#ifdef HAS_GENERIC_STUBS
static inline const gangway_prepared* prepare(const char* shape) {
  static gangway_prepared* all[32];
  static size_t count;
  CHECK(count < sizeof all / sizeof(void*));
  all[count] = gangway_prepare_for(&mock_generic, shape);
  check(all[count] != NULL, gangway_prepare_error(), __LINE__);
  return all[count++];
}

/* This run's stub for a row, whose shape is `shape`. Only a generic one gets `prepared`. */
#define STUB(name, shape, method) \
  (is_generic ? gangway_prepared_stub((method).prepared = prepare(shape)) : COMPILED(name))

/* This run's C function for an upcall's row. It lasts until the next. */
#define CALLBACK(name, shape, handler, data)                               \
  callback((gangway_code)mock_upcall_##name, &mock_callback_##name, shape, \
           (gangway_code)(handler), data)

static inline gangway_code callback(gangway_code function, gangway_callback* record,
                                    const char* shape, gangway_code handler, void* data) {
  if (is_generic) {
    gangway_generic_callback* generic = mock_generic.trampolines->callback;
    generic->prepared = prepare(shape);
    generic->callback.stub = gangway_prepared_stub(generic->prepared)->code;
    function = mock_generic.trampolines->function;
    record = &generic->callback;
  }
  record->handler = handler;
  record->data = data;
  return function;
}
#endif

/* Calls a stub of the `registers` entry, with 64 bytes for its stack arguments. */
struct registers {
  uintptr_t rdi, rsi, rdx, rcx, rbx, r15;
};
uintptr_t call_with_registers(gangway_code stub, const struct registers* registers);

static void run(void);

int main(void) {
  run();
#ifdef HAS_GENERIC_STUBS
  is_generic = true;
  run();
#endif
  return 0;
}
