#include "system_error.h"

#include <cerrno>
#include <system_error>

namespace gangway::os {

std::string LastErrorText() { return std::generic_category().message(errno); }

}  // namespace gangway::os
