// How a function of the C++ API returns a value or an error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

// A compiler then keeps all the code that leads to a failure small.
#ifdef __GNUC__
#define GANGWAY_RARE [[gnu::cold, gnu::noinline]]
#else
#define GANGWAY_RARE
#endif

namespace gangway {

// What a caller may branch on. The words of a message can change, and these values cannot.
enum class ErrorCode : uint8_t {
  kBadInput = 1,     // An argument, or a file's contents, is malformed or past a limit.
  kBadProfile = 2,   // The profile is malformed, or lacks what the request needs.
  kUnsupported = 3,  // The request is sound, but this build, target or system cannot serve it.
  kNotFound = 4,     // No file, symbol, class, method, key or profile has that name.
  kCacheFull = 5,    // The code cache has reached its capacity.
  kOutOfMemory = 6,
  kSystem = 7,    // The operating system refused, for the reason in the message.
  kBadState = 8,  // The call is not allowed now, or on this thread.
  kInternal = 9,  // A fault in Gangway.
};

struct Error {
  std::string message;  // One line that names the cause, with no final full stop.
  ErrorCode code = ErrorCode::kBadInput;
};

// Thrown by `*` and `->` on a failure. what() is the error's message.
class BadResultAccess : public std::bad_variant_access {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): the member only holds text.
  explicit BadResultAccess(const Error& error) : message_(error.message), code_(error.code) {}

  const char* what() const noexcept override { return message_.what(); }
  ErrorCode code() const noexcept { return code_; }

 private:
  std::runtime_error message_;  // Unlike a string, it is copied without throwing.
  ErrorCode code_;
};

// A value, or the reason that there is none. Test it before using `*`, `->` or `error()`.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(const T& value) : state_(value) {}
  Result(T&& value) : state_(std::move(value)) {}
  GANGWAY_RARE Result(const Error& error) : state_(error) {}
  GANGWAY_RARE Result(Error&& error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return ValueOf(state_); }
  const T& operator*() const& { return ValueOf(state_); }
  T operator*() && { return std::move(ValueOf(state_)); }
  T* operator->() { return &ValueOf(state_); }
  const T* operator->() const { return &ValueOf(state_); }
  const Error& error() const { return std::get<1>(state_); }

 private:
  template <typename State>
  static auto& ValueOf(State& state) {
    if (state.index() != 0) Refuse(std::get<1>(state));
    return std::get<0>(state);
  }

  [[noreturn]] GANGWAY_RARE static void Refuse(const Error& error) {
#if defined(__cpp_exceptions)
    throw BadResultAccess(error);
#else
    std::fprintf(stderr, "gangway: %s\n", error.message.c_str());
    std::abort();
#endif
  }

  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  GANGWAY_RARE Result(const Error& error) : error_(error) {}
  GANGWAY_RARE Result(Error&& error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

using Status = Result<void>;

}  // namespace gangway

#undef GANGWAY_RARE
