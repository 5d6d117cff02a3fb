/* The layouts and values of the records that stored objects hold. In C99. */
#include <gangway/upcall_table.h>
#include <stddef.h>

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

STATIC_CHECK(GANGWAY_UPCALL == 8 && GANGWAY_UPCALL_TABLE_VERSION == 1);

STATIC_CHECK(sizeof(gangway_callback) == 5 * WORD);
FIELD(gangway_callback, stub, 0, WORD);
FIELD(gangway_callback, handler, WORD, WORD);
FIELD(gangway_callback, data, 2 * WORD, WORD);
FIELD(gangway_callback, attach, 3 * WORD, WORD);
FIELD(gangway_callback, thread_offset, 4 * WORD, WORD);

STATIC_CHECK(offsetof(gangway_upcall_frame, previous) == 0);
FIELD(gangway_upcall_frame, top_frame, WORD, WORD);

STATIC_CHECK(sizeof(gangway_upcall) == 3 * WORD);
FIELD(gangway_upcall, function, 0, WORD);
STATIC_CHECK(offsetof(gangway_upcall, callback) == WORD);
STATIC_CHECK(offsetof(gangway_upcall, method) == 2 * WORD);

FIELD(gangway_upcall_table, version, 0, 4);
FIELD(gangway_upcall_table, fingerprint, 4, 4);
STATIC_CHECK(offsetof(gangway_upcall_table, table) == 8);
STATIC_CHECK(offsetof(gangway_upcall_table, upcalls) == 8 + WORD);
FIELD(gangway_upcall_table, upcall_count, 8 + 2 * WORD, 4);
