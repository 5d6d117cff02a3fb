// A program does not close or write to handles by their numbers, so the file needs no keeper here.
// Its handle is the descriptor, as a handle has 32 bits that matter.
#include "private_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "windows/win32.h"

namespace gangway::os {

// The path is UTF-8, unless it cannot be: one from the environment is in the system's code page.
int PrivateFile::Open(const char* path) {
  std::array<wchar_t, 4096> wide;
  const auto convert = [&](UINT code_page) {
    return MultiByteToWideChar(code_page, MB_ERR_INVALID_CHARS, path, -1, wide.data(),
                               static_cast<int>(wide.size())) != 0;
  };
  if (!convert(CP_UTF8) && !convert(CP_ACP)) {
    return GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ENAMETOOLONG : EILSEQ;
  }
  const HANDLE file = CreateFileW(wide.data(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                  nullptr, CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) {
    return GetLastError() == ERROR_SHARING_VIOLATION ? kInUse : LastErrorAsErrno();
  }
  descriptor_ = HandleToLong(file);
  return 0;
}

int PrivateFile::Write(std::string_view bytes) {
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    const auto size = static_cast<DWORD>(std::min<size_t>(bytes.size(), MAXLONG));
    if (!WriteFile(LongToHandle(descriptor_), bytes.data(), size, &written, nullptr)) {
      return LastErrorAsErrno();
    }
  }
  return 0;
}

int PrivateFile::Close() {
  if (descriptor_ < 0 || CloseHandle(LongToHandle(std::exchange(descriptor_, -1)))) return 0;
  return LastErrorAsErrno();
}

}  // namespace gangway::os
