#pragma once

#include <string>
#include <string_view>

namespace gangway {

// What the long JNI name has after the short one: `__I_3J`. It is there even if the name is not.
std::string JniOverloadSuffix(std::string_view descriptor);

}  // namespace gangway
