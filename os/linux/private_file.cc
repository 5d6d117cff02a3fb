// The keeper opens, writes and closes by system call, since a library that wraps those functions,
// as a sanitizer does, takes a descriptor's number to mean one thing in every thread.
#include "private_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace gangway::os {
namespace {

// Since Linux 5.9. Unlike `unshare`, containers allow it, and it keeps none of the program's files
// open.
void TakeEmptyDescriptorTable() {
  constexpr long kCloseRange = 436;  // On every architecture.
  constexpr unsigned kUnshareFirst = 2;
  syscall(kCloseRange, 0U, ~0U, kUnshareFirst);
}

// A program's next files get the lowest free numbers, and it writes to 0, 1 and 2 unasked.
int DuplicateHigh(int descriptor) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto high = static_cast<int>(std::clamp<rlim_t>(limit.rlim_cur / 4 * 3, 3, 768));
  const int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, high);
  return duplicate >= 0 ? duplicate : fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
}

bool NamesAnOpenStream(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

// A file system with no locks is no reason to refuse.
bool IsLockedByAnother(int descriptor) {
  struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return fcntl(descriptor, F_SETLK, &whole_file) != 0 && (errno == EAGAIN || errno == EACCES);
}

}  // namespace

int PrivateFile::Open(const char* path) {
  const auto serve = [](void* file) { static_cast<PrivateFile*>(file)->Serve(); };
  if (const int error = keeper_.Start("gangway-file", serve, this)) return error;
  has_keeper_ = true;
  path_ = path;
  const int error = Ask(Request::kOpen);
  if (error != 0) Close();
  return error;
}

int PrivateFile::Write(std::string_view bytes) {
  bytes_ = bytes;
  return bytes.empty() ? 0 : Ask(Request::kWrite);
}

int PrivateFile::Close() {
  if (!std::exchange(has_keeper_, false)) return 0;
  const int error = Ask(Request::kClose);
  keeper_.Join();
  return error;
}

int PrivateFile::Ask(Request request) {
  request_ = request;
  changed_.Announce();
  changed_.Await([&] { return request_ == Request::kNone; });
  return answer_;
}

void PrivateFile::Serve() {
  TakeEmptyDescriptorTable();
  for (Request request = Request::kNone; request != Request::kClose;) {
    changed_.Await([&] { return (request = request_) != Request::kNone; });
    answer_ = request == Request::kOpen    ? OpenHere()
              : request == Request::kWrite ? WriteHere()
                                           : CloseHere();
    request_ = Request::kNone;
    changed_.Announce();
  }
}

int PrivateFile::OpenHere() {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_LARGEFILE;
  const auto low = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path_, kFlags, 0666));
  if (low < 0) return errno;
  descriptor_ = DuplicateHigh(low);
  const int error = errno;
  syscall(SYS_close, low);
  if (descriptor_ < 0) return error;

  struct stat file;
  if (fstat(descriptor_, &file) != 0) return errno;
  device_ = file.st_dev;
  inode_ = file.st_ino;
  // Writes block from here on, and go to the end even if the program wrote to the low number.
  if (fcntl(descriptor_, F_SETFL, O_APPEND) != 0) return errno;
  // A device such as /dev/null is the whole machine's.
  if (!S_ISCHR(file.st_mode) && IsLockedByAnother(descriptor_)) return kInUse;
  if (!S_ISREG(file.st_mode) || NamesAnOpenStream(path_)) return 0;
  return ftruncate(descriptor_, 0) == 0 ? 0 : errno;
}

int PrivateFile::WriteHere() {
  while (!bytes_.empty()) {
    if (!IsStillOurs()) return kLost;
    const long written = syscall(SYS_write, descriptor_, bytes_.data(), bytes_.size());
    if (written >= 0) {
      bytes_.remove_prefix(written);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

int PrivateFile::CloseHere() {
  if (descriptor_ < 0) return 0;
  if (!IsStillOurs()) return kLost;
  return syscall(SYS_close, std::exchange(descriptor_, -1)) == 0 ? 0 : errno;
}

bool PrivateFile::IsStillOurs() const {
  struct stat file;
  return fstat(descriptor_, &file) == 0 && file.st_dev == device_ && file.st_ino == inode_;
}

}  // namespace gangway::os
