/* Methods, C functions and callbacks in the C API. <gangway/c_api.h> has the general rules. */
#ifndef GANGWAY_C_API_SHAPES_H
#define GANGWAY_C_API_SHAPES_H

#include <gangway/c_api.h>
#include <gangway/callback.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes a shape from a line of a list without the name, such as `static fast (I[B)J`,
 * `c errno (ptr, ..., i32) -> i32` or `upcall (ptr, ptr) -> i32`. */
gangway_shape* gangway_shape_new(const char* text);

/* Frees a shape. The code that was made for it stays. */
void gangway_shape_free(gangway_shape* shape);

/* A C identifier that no other shape has. */
char* gangway_shape_name(const gangway_shape* shape);

/* The number of arguments, with any receiver. */
size_t gangway_shape_argument_count(const gangway_shape* shape);

/* An argument's type, as text. A method's receiver comes first. A method's types are the
 * descriptor's letters, and an array is "L". */
char* gangway_shape_argument_type(const gangway_shape* shape, size_t index);

/* The result's type, written as an argument's is. */
char* gangway_shape_result_type(const gangway_shape* shape);

/* A table of where each argument and the result are, for the caller and for the native. */
char* gangway_shape_describe_placement(const gangway_generator* generator,
                                       const gangway_shape* shape);

/* Generates a stub and its binder as bytes, with their unwind events, for any target. It installs
 * nothing. An upcall has no binder. */
const gangway_compiled* gangway_shape_generate(const gangway_generator* generator,
                                               const gangway_shape* shape);

/* Installs a stub and its binder, ready to call and with their unwind information registered. Calls
 * of one shape and one generator share the code. Keep the result for as long as a thread runs the
 * code, or may return to it. */
const gangway_compiled* gangway_shape_compile(gangway_cache* cache,
                                              const gangway_generator* generator,
                                              const gangway_shape* shape);

/* A stub for one method or function, whose callers pass no method. Given a C function's `native`,
 * it loads that from no record, and if it is critical `method` may be null. It has no binder. */
const gangway_compiled* gangway_shape_bind(gangway_cache* cache, const gangway_generator* generator,
                                           const gangway_shape* shape, const void* method,
                                           gangway_code native);

/* Only this library makes one, and later versions may add fields. */
typedef struct gangway_type_layout {
  size_t size;
  size_t alignment;
  bool goes_by_address; /* In every entry but `c`, and in fragments. */
  size_t array_length;  /* Of an array, a vector or a complex, whose one member is its element. */
  size_t member_count;
  const size_t* member_offsets;
  const char* const* member_types;
  const size_t* member_bit_offsets; /* From the lowest bit of the first byte. */
  const size_t* member_bit_widths;  /* 0 unless it is a bit-field. */
} gangway_type_layout;

/* The size, alignment and members of a C type on the generator's target. `type` is such as
 * `{u8, union {i64, f32[2]}}`. */
const gangway_type_layout* gangway_type_layout_new(const gangway_generator* generator,
                                                   const char* type);

/* Frees a layout, with its arrays and texts. */
void gangway_type_layout_free(const gangway_type_layout* layout);

/* A C function pointer that enters a runtime. A call before it is aimed aborts the process. */
typedef struct gangway_cached_callback gangway_cached_callback;

/* Makes a callback, which has its address at once. Aim it before C calls it. */
gangway_cached_callback* gangway_callback_new(gangway_cache* cache);

/* Makes a callback lead to a handler. `stub` is an upcall's, from the same cache, and may then be
 * freed. All of `target` but its own `stub` is copied. No call may be between the callback's first
 * instruction and its handler. */
bool gangway_callback_aim(gangway_cached_callback* callback, const gangway_compiled* stub,
                          const gangway_callback* target);

/* The function pointer to give to C. */
gangway_code gangway_callback_entry(const gangway_cached_callback* callback);

/* The record that `attach` is given when C calls this callback. */
const gangway_callback* gangway_callback_record(const gangway_cached_callback* callback);

/* Frees a callback, which C must not call again. Any thread may do this, also once the handler has
 * started. */
void gangway_callback_free(gangway_cached_callback* callback);

#ifdef __cplusplus
}
#endif

#endif /* GANGWAY_C_API_SHAPES_H */
