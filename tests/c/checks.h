#ifndef GANGWAY_TESTS_C_CHECKS_H
#define GANGWAY_TESTS_C_CHECKS_H

#include <gangway/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_REFUSED(call, cause) CHECK(!(call) && strstr(gangway_error(), cause) != NULL)
#define CHECK_CODE(call, code) CHECK(!(call) && gangway_error_code() == GANGWAY_ERROR_##code)

/* NOLINTBEGIN(modernize-use-nullptr): a test in C++ shares this header of C. */
static inline void check(bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\nthe last error: %s\n", line, condition, gangway_error());
  exit(1);
}

/* It frees the text. */
static inline bool is_text(char* text, const char* wanted) {
  const bool is_same = text != NULL && strcmp(text, wanted) == 0;
  gangway_text_free(text);
  return is_same;
}

static inline const gangway_compiled* generate_line(gangway_generator* with, const char* line) {
  gangway_shape* shape = gangway_shape_new(line);
  const gangway_compiled* bytes = shape ? gangway_shape_generate(with, shape) : NULL;
  gangway_shape_free(shape);
  return bytes;
}

static inline const gangway_compiled* compile_line(gangway_cache* into, gangway_generator* with,
                                                   const char* line) {
  gangway_shape* shape = gangway_shape_new(line);
  const gangway_compiled* code = shape ? gangway_shape_compile(into, with, shape) : NULL;
  gangway_shape_free(shape);
  return code;
}

/* The host profile's method, as far as a critical stub reads it. */
struct critical_method {
  void* declaring_class;
  gangway_code native;
};

static inline gangway_generator* new_host_generator(void) {
  gangway_profile* profile = gangway_profile_new("host");
  gangway_generator* generator = gangway_generator_new_host(profile);
  CHECK(generator != NULL);
  gangway_profile_free(profile);
  return generator;
}

/* NOLINTEND(modernize-use-nullptr) */

#endif
