// How a C function fails: with null or false, and the reason kept for its thread.
#pragma once

#include <span>

#include <gangway/result.h>

namespace gangway {

// For a catch block. It throws again only what is no C++ exception: a thread's cancellation or
// exit.
void SetLastErrorFromException();

// Runs the body of a C function. That fails by throwing, as `*` does on a Result that has failed.
auto CallFromC(const auto& body) -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    SetLastErrorFromException();
    return {};
  }
}

[[noreturn]] void Fail(const Error& error);

// For a function that this build lacks.
template <typename T>
T Unsupported(const char* cause) {
  return CallFromC([&]() -> T { Fail({cause, ErrorCode::kUnsupported}); });
}

inline bool OrFail(const Status& status) {
  if (!status) Fail(status.error());
  return true;
}

template <typename T>
T* Given(T* argument) {
  if (!argument) Fail({"an argument is null"});
  return argument;
}

template <typename T>
std::span<T> Given(T* array, size_t count) {
  return {count == 0 ? array : Given(array), count};
}

}  // namespace gangway
