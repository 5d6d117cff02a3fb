// Apart from the rest, as looking up a user draws in the C library's name services.
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <vector>

#include "this_process.h"
#include "this_thread.h"

namespace gangway::os {

Account UserAccount() {
  const NoCancellation no_cancellation;
  std::vector<char> room(16384);
  passwd entry;
  passwd* found = nullptr;
  getpwuid_r(getuid(), &entry, room.data(), room.size(), &found);
  return found ? Account{found->pw_name, found->pw_dir} : Account();
}

std::string KernelRelease() {
  utsname names;
  return uname(&names) == 0 ? names.release : "";
}

}  // namespace gangway::os
