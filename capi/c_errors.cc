#include "c_errors.h"

#include <algorithm>
#include <exception>
#include <new>
#include <string_view>

#include <gangway/c_api.h>

namespace gangway {
namespace {

constexpr bool AreSame(gangway_error_kind in_c, ErrorCode code) {
  return static_cast<int>(in_c) == static_cast<int>(code);
}

static_assert(AreSame(GANGWAY_ERROR_BAD_INPUT, ErrorCode::kBadInput) &&
              AreSame(GANGWAY_ERROR_BAD_PROFILE, ErrorCode::kBadProfile) &&
              AreSame(GANGWAY_ERROR_UNSUPPORTED, ErrorCode::kUnsupported) &&
              AreSame(GANGWAY_ERROR_NOT_FOUND, ErrorCode::kNotFound) &&
              AreSame(GANGWAY_ERROR_CACHE_FULL, ErrorCode::kCacheFull) &&
              AreSame(GANGWAY_ERROR_OUT_OF_MEMORY, ErrorCode::kOutOfMemory) &&
              AreSame(GANGWAY_ERROR_SYSTEM, ErrorCode::kSystem) &&
              AreSame(GANGWAY_ERROR_BAD_STATE, ErrorCode::kBadState) &&
              AreSame(GANGWAY_ERROR_INTERNAL, ErrorCode::kInternal));

// Plain data, so that it needs no memory and still works while its thread or the process exits.
thread_local gangway_error_kind last_code;
thread_local char last_message[1024];

void Remember(ErrorCode code, std::string_view message) {
  size_t size = std::min(message.size(), sizeof(last_message) - 1);
  // A cut falls between characters.
  while (size > 0 && size < message.size() && (message[size] & 0xc0) == 0x80) --size;
  last_message[message.copy(last_message, size)] = '\0';
  last_code = static_cast<gangway_error_kind>(code);
}

}  // namespace

void Fail(const Error& error) { throw BadResultAccess(error); }

void SetLastErrorFromException() {
  if (!std::current_exception()) throw;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    Remember(ErrorCode::kOutOfMemory, "out of memory");
  } catch (const BadResultAccess& failure) {
    Remember(failure.code(), failure.what());
  } catch (const std::exception& failure) {
    Remember(ErrorCode::kInternal, failure.what());
  } catch (...) {
    Remember(ErrorCode::kInternal, "an exception of an unknown type");
  }
}

}  // namespace gangway

const char* gangway_error() {
  return gangway::last_code == GANGWAY_ERROR_NONE ? "no error" : gangway::last_message;
}

gangway_error_kind gangway_error_code() { return gangway::last_code; }
