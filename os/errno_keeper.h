#pragma once

#include <cerrno>

namespace gangway::os {

// Puts errno back as it was. A trace point, for one, may stand between a native and the code that
// reads its errno.
class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  const int saved_ = errno;
};

}  // namespace gangway::os
