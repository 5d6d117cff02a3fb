/* The generator and the code cache, for runtimes in C99 or in any language that can call it.
 *
 * A function that fails returns null or false, and gangway_error says why. Text is UTF-8, and is
 * copied. Each object may be freed before those that were made from it, and freeing null does
 * nothing. Any threads may share an object, except a profile that is being changed.
 *
 * This header gives the whole API. It ends by including its two other parts. */
#ifndef GANGWAY_C_API_H
#define GANGWAY_C_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <gangway/method_table.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gangway_profile gangway_profile;
typedef struct gangway_generator gangway_generator;
typedef struct gangway_cache gangway_cache;
typedef struct gangway_shape gangway_shape; /* All that a stub depends on. */

/* Core registers are 0-31 by their hardware numbers, and floating-point registers 32-63. */
typedef struct gangway_register {
  uint8_t index;
} gangway_register;

/* A change to the frame, in force from `code_offset` on. The CFA is the caller's stack pointer
 * before the call. */
typedef struct gangway_unwind_event {
  uint32_t code_offset;
  uint32_t what; /* GANGWAY_UNWIND_... */
  gangway_register reg;
  int32_t value;
} gangway_unwind_event;

enum {
  GANGWAY_UNWIND_FRAME_SIZE = 0,   /* The CFA is `value` bytes above the stack pointer. */
  GANGWAY_UNWIND_SAVED = 1,        /* The caller's `reg` is at CFA + `value`. */
  GANGWAY_UNWIND_RESTORED = 2,     /* The caller's `reg` is in the register again. */
  GANGWAY_UNWIND_RETURN_SIGNED = 3 /* The return address is signed if `value` is 1. */
};

/* A stub and its binder. Only this library makes one, and later versions may add fields. */
typedef struct gangway_compiled {
  gangway_stub stub; /* As in a method table. `code` and `binder` are null if not installed. */
  const uint8_t* code_bytes;   /* `stub.code_size` bytes, which run wherever they are copied. */
  const uint8_t* binder_bytes; /* Null unless the profile has `resolve`. */
  uint32_t binder_size;
  /* The rest is only for code that is not installed. */
  uint32_t slow_offset; /* The stub's fast path ends here. */
  const gangway_unwind_event* unwind;
  size_t unwind_count;
  const gangway_unwind_event* binder_unwind;
  size_t binder_unwind_count;
} gangway_compiled;

/* The version of this library, such as "0.1.0". */
const char* gangway_version(void);

/* Frees a `char*` that any function here has returned. */
void gangway_text_free(char* text);

/* One line on the calling thread's last failure, which stays until its next. Never null. */
const char* gangway_error(void);

typedef enum gangway_error_kind {
  GANGWAY_ERROR_NONE = 0,        /* Nothing has failed on this thread. */
  GANGWAY_ERROR_BAD_INPUT = 1,   /* An argument is null, malformed or past a limit. */
  GANGWAY_ERROR_BAD_PROFILE = 2, /* The profile is malformed, or lacks what the request needs. */
  GANGWAY_ERROR_UNSUPPORTED = 3, /* This build, target or system cannot serve the request. */
  GANGWAY_ERROR_NOT_FOUND = 4,   /* No key or bundled profile has that name. */
  GANGWAY_ERROR_CACHE_FULL = 5,
  GANGWAY_ERROR_OUT_OF_MEMORY = 6,
  GANGWAY_ERROR_SYSTEM = 7,    /* The operating system refused. */
  GANGWAY_ERROR_BAD_STATE = 8, /* The call is not allowed now. */
  GANGWAY_ERROR_INTERNAL = 9   /* A fault in Gangway. */
} gangway_error_kind;

/* The kind of the failure that gangway_error describes, to branch on. The words of a message can
 * change, and these values cannot. */
gangway_error_kind gangway_error_code(void);

/* A copy of the bundled profile `plain`, `host`, `host-jit` or `art-like`. Null gives a profile
 * that has only the defaults. */
gangway_profile* gangway_profile_new(const char* bundled);

/* Frees a profile. The generators that were made from it go on working. */
void gangway_profile_free(gangway_profile* profile);

/* Sets a key to a number, or a boolean to 0 or 1. The keys are those of a profile file, with their
 * tables in front: "layout64.thread.flags". A failure changes nothing. */
bool gangway_profile_set_number(gangway_profile* profile, const char* key, int64_t number);

/* Sets a key to text: a word, a path, a list of registers such as "x1 x2 x3", or steps with
 * semicolons between them. A failure changes nothing. */
bool gangway_profile_set_text(gangway_profile* profile, const char* key, const char* text);

/* Reads a number or a boolean. A key that is left out fails with GANGWAY_ERROR_NOT_FOUND. */
bool gangway_profile_get_number(const gangway_profile* profile, const char* key, int64_t* number);

/* Reads any value as text. A key that is left out fails with GANGWAY_ERROR_NOT_FOUND. */
char* gangway_profile_get_text(const gangway_profile* profile, const char* key);

/* The keys that have a value, each on a line. */
char* gangway_profile_keys(const gangway_profile* profile);

/* Leaves a key out, or gives it its default. It also removes "layout32" or "registers.arm". */
bool gangway_profile_unset(gangway_profile* profile, const char* key);

/* A copy, which can be changed apart from the original. */
gangway_profile* gangway_profile_copy(const gangway_profile* profile);

/* Reads a profile file. Only this function and the next two link a TOML parser. */
gangway_profile* gangway_profile_load(const char* path);

/* Reads a profile from the text of a file. */
gangway_profile* gangway_profile_parse(const char* toml);

/* The text of a file that describes this profile. */
char* gangway_profile_to_toml(const gangway_profile* profile);

/* Checks the whole profile, and makes a generator for any target, so it links every backend.
 * `target` is as for --target, or null for this process's own. */
gangway_generator* gangway_generator_new(const gangway_profile* profile, const char* target);

/* Checks the whole profile, and makes a generator for this process's own target. A program that
 * never calls gangway_generator_new links only that backend. */
gangway_generator* gangway_generator_new_host(const gangway_profile* profile);

/* Frees a generator. The code that it made stays. */
void gangway_generator_free(gangway_generator* generator);

/* The name of the generator's target, which needs no freeing. */
const char* gangway_generator_target(const gangway_generator* generator);

/* The hash of its profile that a method table would have, to compare with a stored one or to key
 * stored code by. It is 0 for null. */
uint32_t gangway_generator_fingerprint(const gangway_generator* generator);

/* The hash of its profile that a table of upcalls would have. It is 0 for null. */
uint32_t gangway_generator_upcall_fingerprint(const gangway_generator* generator);

/* The hash that a method table has instead if a critical method takes an array. It is 0 for null.
 */
uint32_t gangway_generator_array_fingerprint(const gangway_generator* generator);

enum { GANGWAY_CACHE_GDB = 1, GANGWAY_CACHE_PERF_MAP = 2, GANGWAY_CACHE_ENFORCE_BTI = 4 };

/* Makes a code cache. `limit` is in bytes of code, or 0 for the default. `options` has any of
 * GANGWAY_CACHE_GDB, GANGWAY_CACHE_PERF_MAP and GANGWAY_CACHE_ENFORCE_BTI. */
gangway_cache* gangway_cache_new(size_t limit, uint32_t options);

/* Makes a code cache near an address that direct calls should reach, such as a native's. `options`
 * is null, or has any of the words "gdb perf_map enforce_bti". */
gangway_cache* gangway_cache_new_near(const void* address, size_t limit, const char* options);

/* Frees a cache. Code and callbacks that are still held stay until they are freed. If no callback
 * is left, this needs the same care as gangway_cache_trim_callbacks. */
void gangway_cache_free(gangway_cache* cache);

/* Frees the code that nobody holds, as a full cache does, and returns the number of functions.
 * Unused pages go back to the system. */
size_t gangway_cache_trim(gangway_cache* cache);

/* gangway_cache_trim keeps the stub of a callback that was called and then freed, as its handler
 * may be running still. This frees those too: no other thread or coroutine may be in such a
 * handler. */
size_t gangway_cache_trim_callbacks(gangway_cache* cache);

typedef struct gangway_cache_statistics {
  size_t functions;       /* Installed now. */
  size_t code_bytes;      /* Their sizes, with padding. */
  size_t committed_bytes; /* Of the limit, what is backed by memory. */
  uint64_t compilations;  /* Stubs and binders installed so far. */
} gangway_cache_statistics;

/* Says how much of the cache is in use. */
bool gangway_cache_get_statistics(const gangway_cache* cache, gangway_cache_statistics* statistics);

/* Frees the record, and gives up its share in any installed code. No thread may be running that
 * code, or return to it, unless another record holds it too. */
void gangway_compiled_free(const gangway_compiled* compiled);

#ifdef __cplusplus
}
#endif

#include <gangway/c_api_jit.h>
#include <gangway/c_api_shapes.h>

#endif /* GANGWAY_C_API_H */
