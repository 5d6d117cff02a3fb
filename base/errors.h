// Ways to make an Error that keep its code right.
#pragma once

#include <cerrno>
#include <new>
#include <string>
#include <string_view>
#include <system_error>

#include <gangway/result.h>

namespace gangway {

// "PLACE: the cause's message", with the cause's code.
inline Error ErrorIn(std::string_view place, const Error& cause) {
  return {std::string(place) + ": " + cause.message, cause.code};
}

// The system's words for `number`, which is a value of errno.
inline Error ErrnoError(int number) {
  const ErrorCode code = number == ENOENT   ? ErrorCode::kNotFound
                         : number == ENOMEM ? ErrorCode::kOutOfMemory
                                            : ErrorCode::kSystem;
  return {std::generic_category().message(number), code};
}

inline Error ErrnoError(std::string_view what, int number) {
  return ErrorIn(what, ErrnoError(number));
}

// The message is short enough to lie inside its string, so that making it allocates nothing.
inline Error OutOfMemoryError() { return {"out of memory", ErrorCode::kOutOfMemory}; }

// Inside Gangway std::bad_alloc is thrown as usual. Each way in catches it with this.
template <typename Work, typename Otherwise>
auto OnNoMemory(Work work, Otherwise otherwise) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return otherwise();
  }
}

// For `work` that returns a Result.
auto ErrorIfNoMemory(auto work) { return OnNoMemory(work, OutOfMemoryError); }

// Returns whether `work` ran to its end.
bool IfMemoryAllows(auto work) {
  return OnNoMemory([&] { return work(), true; }, [] { return false; });
}

}  // namespace gangway
