/* The upcalls of a generated object, which has this table as PREFIX_upcalls if it has any. Valid as
 * C and as C++. */
#ifndef GANGWAY_UPCALL_TABLE_H
#define GANGWAY_UPCALL_TABLE_H

#include <gangway/callback.h>
#include <gangway/method_table.h>
#include <stdint.h>

#define GANGWAY_UPCALL_TABLE_VERSION 1u

typedef struct gangway_upcall {
  gangway_code function; /* What C calls. */
  /* Its `stub` is set, and the rest is zero. Fill that in before the function is first called. */
  gangway_callback* callback;
  const gangway_method* method; /* Its row in the method table. */
} gangway_upcall;

typedef struct gangway_upcall_table {
  uint32_t version;
  uint32_t fingerprint; /* As the method table's, with the fields that only upcalls use. */
  const gangway_table* table;
  const gangway_upcall* upcalls; /* In the order of their rows. */
  uint32_t upcall_count;
} gangway_upcall_table;

#endif /* GANGWAY_UPCALL_TABLE_H */
