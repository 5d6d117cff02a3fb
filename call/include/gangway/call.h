/* Calls of any signature with no generated code. docs/generic.md is the manual. The package is
 * gangway-call. It maps no executable memory and opens nothing, and any thread may use it. */
#ifndef GANGWAY_CALL_H
#define GANGWAY_CALL_H

#include <gangway/generic_table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prepares calls of one C signature, such as `({f64, f64}, f32) -> {f64, f64}`. Null if it
 * fails. */
gangway_prepared* gangway_prepare(const char* signature);

/* Calls a function of a signature from gangway_prepare, and aborts on any other table. `arguments`
 * has a pointer to each argument. An integer result is stored as a whole word. This takes no lock,
 * and leaves errno as the function did. */
void gangway_call(const gangway_prepared* prepared, gangway_code function, void* result,
                  void* const* arguments);

/* Frees what was prepared. No call may still be using it. Null is allowed. */
void gangway_prepared_free(gangway_prepared* prepared);

/* Prepares a shape for a runtime's own generic stubs. `shape` is a line of a list without the name,
 * such as `static fast (I[B)J` or `upcall (ptr, ptr) -> i32`. Null if it fails. */
gangway_prepared* gangway_prepare_for(const gangway_generic_table* generic, const char* shape);

/* The stub that runs these moves, with the binder and the roots of their shape. */
const gangway_stub* gangway_prepared_stub(const gangway_prepared* prepared);

/* Takes a free trampoline, and aims it at a prepared upcall and at a copy of `target`, whose `stub`
 * is ignored. Null if it fails. */
const gangway_trampoline* gangway_trampoline_take(const gangway_generic_table* generic,
                                                  const gangway_prepared* upcall,
                                                  const gangway_callback* target);

/* Gives a trampoline back. A handler that has started goes on, and until the trampoline is taken
 * again a call of it aborts the process. Null is allowed. */
void gangway_trampoline_free(const gangway_trampoline* trampoline);

/* One line on this thread's latest failure in this package. */
const char* gangway_prepare_error(void);

#ifdef __cplusplus
}
#endif

#endif /* GANGWAY_CALL_H */
