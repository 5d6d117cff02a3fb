#pragma once

namespace gangway::os {

// While one lives, a request to cancel the calling thread stays pending.
class NoCancellation {
 public:
  NoCancellation();
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;
  ~NoCancellation();

 private:
  int previous_ = 0;
};

}  // namespace gangway::os
