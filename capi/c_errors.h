// How a C function fails: with null or false, and the reason kept for its thread.
#pragma once

#include <gangway/result.h>

namespace gangway {

void SetLastError(const Error& error);

// For a catch block. It throws again only what is no C++ exception: a thread's cancellation or
// exit.
void SetLastErrorFromException();

// Runs the body of a C function, which returns a Result<T>.
template <typename T>
T CallFromC(const auto& body) {
  try {
    const Result<T> result = body();
    if (result) return *result;
    SetLastError(result.error());
  } catch (...) {
    SetLastErrorFromException();
  }
  return {};
}

}  // namespace gangway
