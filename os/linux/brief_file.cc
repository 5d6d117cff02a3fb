#include "linux/brief_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace gangway::os {
namespace {

void CloseKeepingErrno(int descriptor) {
  const int cause = errno;
  close(descriptor);
  errno = cause;
}

bool MayGrowTo(uint64_t size) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

}  // namespace

BriefFile::Plugs::Plugs() {
  for (int plug; (plug = open("/", O_PATH | O_CLOEXEC)) >= 0; is_ours_[plug] = true) {
    if (plug > STDERR_FILENO) {
      close(plug);
      return;
    }
  }
}

BriefFile::Plugs::~Plugs() {
  for (int plug = 0; plug <= STDERR_FILENO; ++plug) {
    if (is_ours_[plug]) CloseKeepingErrno(plug);
  }
}

int BriefFile::AboveStreams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int higher = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  CloseKeepingErrno(descriptor);
  return higher;
}

BriefFile::~BriefFile() {
  if (*this) CloseKeepingErrno(descriptor_);
}

bool BriefFile::Append(std::span<const std::byte> bytes) const {
  struct stat facts {};
  if (fstat(descriptor_, &facts) != 0 || !MayGrowTo(facts.st_size + bytes.size())) return false;
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

// With the pages allocated now, running out of them is an error here and not SIGBUS later.
bool BriefFile::Allocate(size_t size) const {
  if (!MayGrowTo(size)) return false;
  while (fallocate(descriptor_, 0, 0, static_cast<off_t>(size)) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace gangway::os
