#pragma once

#include <string>
#include <string_view>

#include <gangway/method.h>

namespace gangway {

// A method's descriptor without its class names, after a receiver if it has one.
Result<CSignature> ParseDescriptor(std::string_view descriptor, bool has_receiver);

// What the long JNI name has after the short one: `__I_3J`. It is there even if the name is not.
std::string JniOverloadSuffix(std::string_view descriptor);

}  // namespace gangway
