#pragma once

#include <string>

namespace gangway::os {

// In words, why the calling thread's last call to the system failed.
std::string LastErrorText();

}  // namespace gangway::os
