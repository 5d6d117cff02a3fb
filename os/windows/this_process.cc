#include "this_process.h"

#include <cstdlib>

#include "windows/win32.h"

namespace gangway::os {

int32_t ProcessId() { return static_cast<int32_t>(GetCurrentProcessId()); }

std::string_view ProcessName() {
  static const auto path = [] {
    std::array<wchar_t, 1024> wide{};
    std::array<char, 3 * wide.size()> text{};
    GetModuleFileNameW(nullptr, wide.data(), static_cast<DWORD>(wide.size() - 1));
    WideCharToMultiByte(CP_UTF8, 0, wide.data(), -1, text.data(), static_cast<int>(text.size()),
                        nullptr, nullptr);
    return text;
  }();
  const std::string_view whole = path.data();
  return whole.substr(whole.find_last_of('\\') + 1);
}

int32_t ThreadId() { return static_cast<int32_t>(GetCurrentThreadId()); }

// Asking for a thread's description allocates.
std::array<char, 17> ThreadName() { return {}; }

uint64_t TimeSinceBoot() {
  constexpr uint64_t kSecond = 1'000'000'000;
  LARGE_INTEGER ticks;
  LARGE_INTEGER each_second;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&each_second);
  const auto [seconds, rest] = std::div(ticks.QuadPart, each_second.QuadPart);
  return seconds * kSecond + rest * kSecond / each_second.QuadPart;
}

std::string_view TrustedVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace gangway::os
