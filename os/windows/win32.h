// The system's header, for the sources in this folder.
#pragma once

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

#include <gangway/result.h>

namespace gangway::os {

// GetLastError, as the nearest value of errno.
inline int LastErrorAsErrno() {
  const std::error_condition nearest =
      std::system_category().default_error_condition(static_cast<int>(GetLastError()));
  return nearest.category() == std::generic_category() && nearest ? nearest.value() : EIO;
}

// The cause is in GetLastError.
inline Error RefusedForCode(std::string_view what) {
  const DWORD cause = GetLastError();
  const bool lacks_memory = cause == ERROR_NOT_ENOUGH_MEMORY || cause == ERROR_OUTOFMEMORY ||
                            cause == ERROR_COMMITMENT_LIMIT;
  return {"the system refuses " + std::string(what) +
              " for the code cache: " + std::system_category().message(static_cast<int>(cause)),
          lacks_memory ? ErrorCode::kOutOfMemory : ErrorCode::kSystem};
}

}  // namespace gangway::os
