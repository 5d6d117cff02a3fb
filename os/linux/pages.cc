#include "pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "errors.h"
#include "linux/brief_file.h"
#include "linux/mapping.h"

namespace gangway::os {

Result<MappedFile> MappedFile::Open(const std::string& path) {
  // Opening a pipe would otherwise wait.
  const BriefFile file([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); });
  struct stat status {};
  if (!file || fstat(file.descriptor(), &status) != 0) return ErrnoError("cannot open it", errno);
  if (!S_ISREG(status.st_mode)) return Error{"it is not a regular file"};
  MappedFile mapped;
  mapped.size_ = static_cast<size_t>(status.st_size);
  if (static_cast<off_t>(mapped.size_) != status.st_size)
    return ErrnoError("cannot read it", EFBIG);
  if (mapped.size_ == 0) return mapped;
  mapped.pages_ =
      std::make_shared<Mapping>(mapped.size_, PROT_READ, MAP_PRIVATE, file.descriptor());
  if (!*mapped.pages_) return ErrnoError("cannot read it", errno);
  return mapped;
}

// Touching a page past the file's end raises SIGBUS, but for the kernel it is only EFAULT. So the
// bytes go through a pipe, which unlike process_vm_readv no sandbox or emulator refuses.
Result<std::string> MappedFile::Copy(uint64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  int ends[2] = {-1, -1};
  const BriefFile out([&] { return pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? ends[0] : -1; });
  const BriefFile in([&] { return ends[1]; });
  if (!out || !in) return ErrnoError("cannot read it", errno);
  for (size_t done = 0; done < count;) {
    const ssize_t sent = write(in.descriptor(), &pages_->bytes()[offset + done], count - done);
    if (sent < 0 && errno == EFAULT) return Error{"cannot read it: the file has been overwritten"};
    if (sent < 0 || read(out.descriptor(), &bytes[done], sent) != sent) {
      return ErrnoError("cannot read it", errno);
    }
    done += sent;
  }
  return bytes;
}

LazyPages::LazyPages(size_t size) : size_(size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages != MAP_FAILED) data_ = static_cast<char*>(pages);
}

void LazyPages::Discard() {
  if (data_ != nullptr) madvise(data_, size_, MADV_DONTNEED);
}

void LazyPages::Free() {
  if (data_ != nullptr) munmap(std::exchange(data_, nullptr), size_);
}

}  // namespace gangway::os
