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

#include "align.h"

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

// Lets the system take the whole pages within these bytes, and leaves them safe to write.
inline void DropPages(uint8_t* bytes, size_t size) {
  constexpr uintptr_t kPage = 4096;
  const auto start = reinterpret_cast<uintptr_t>(bytes);
  const uintptr_t first = AlignUp(start, kPage);
  const uintptr_t end = (start + size) & ~(kPage - 1);
  if (first >= end) return;
  VirtualAlloc(reinterpret_cast<void*>(first), end - first, MEM_RESET, PAGE_NOACCESS);
}

}  // namespace gangway::os
