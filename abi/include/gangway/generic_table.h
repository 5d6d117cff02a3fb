/* The generic stubs of an object, which `gangway gen --generic` adds as PREFIX_generic. Give it to
 * gangway_prepare_for, in <gangway/call.h>. Valid as C and as C++. */
#ifndef GANGWAY_GENERIC_TABLE_H
#define GANGWAY_GENERIC_TABLE_H

#include <gangway/callback.h>
#include <gangway/method_table.h>
#include <stdint.h>

#define GANGWAY_GENERIC_TABLE_VERSION 1u

/* The moves of one shape. */
typedef struct gangway_prepared gangway_prepared;

typedef struct gangway_generic_callback {
  gangway_callback callback; /* Its `stub` is the code of `prepared`'s stub. */
  const gangway_prepared* prepared;
} gangway_generic_callback;

typedef struct gangway_trampoline {
  gangway_code function;              /* What C calls. */
  gangway_generic_callback* callback; /* Its `prepared` is null while it is free. */
} gangway_trampoline;

typedef struct gangway_generic_table {
  uint32_t version;
  uint32_t trampoline_count;
  const gangway_trampoline* trampolines;

  /* The rest is for gangway_prepare_for. */
  uint8_t target;
  uint8_t entry;
  uint8_t reference_size;
  int8_t array_slot_size;
  uint32_t traits;
  uint32_t abilities[4];
  const gangway_stub* stubs[2][5];
  gangway_code binders[4];
} gangway_generic_table;

#endif /* GANGWAY_GENERIC_TABLE_H */
