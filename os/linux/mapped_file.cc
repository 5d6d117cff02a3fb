#include "mapped_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "errors.h"
#include "linux/brief_file.h"
#include "linux/mapping.h"

namespace gangway::os {

Result<SharedBytes> MapFile(const std::string& path) {
  // Opening a pipe would otherwise wait.
  const BriefFile file([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); });
  struct stat status {};
  if (!file || fstat(file.descriptor(), &status) != 0) return ErrnoError("cannot open it", errno);
  if (!S_ISREG(status.st_mode)) return Error{"it is not a regular file"};
  if (status.st_size == 0) return SharedBytes();
  const auto size = static_cast<size_t>(status.st_size);
  if (static_cast<off_t>(size) != status.st_size) return ErrnoError("cannot read it", EFBIG);
  const auto pages = std::make_shared<Mapping>(size, PROT_READ, MAP_PRIVATE, file.descriptor());
  if (!*pages) return ErrnoError("cannot read it", errno);
  return SharedBytes{{reinterpret_cast<const char*>(pages->bytes().data()), size}, pages};
}

}  // namespace gangway::os
