/* For C and C++. No test framework, so that a program needs only the package that it is about. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void CheckAt(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: not as in release 0.1.0: %s\n", file, line, text);
  _Exit(1);
}
#define CHECK(...) CheckAt(!!(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

#ifdef __cplusplus
#include <utility>

// The value of a Result that must have one.
template <typename Result>
auto ValueAt(Result result, const char* file, int line) {
  if (!result) CheckAt(0, result.error().message.c_str(), file, line);
  if constexpr (requires { *result; }) return *std::move(result);
}
#define MUST(...) ValueAt((__VA_ARGS__), __FILE__, __LINE__)
#endif
