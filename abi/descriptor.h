#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <gangway/method.h>

namespace gangway {

// A method's descriptor without its class names, after a receiver if it has one.
Result<CSignature> ParseDescriptor(std::string_view descriptor, bool has_receiver);

// What the long JNI name has after the short one: `__I_3J`. It is there even if the name is not.
std::string JniOverloadSuffix(std::string_view descriptor);

// How a native's symbol starts. The second is HotSpot's name for one that takes no JNIEnv.
inline constexpr std::string_view kJniPrefix = "Java_";
inline constexpr std::string_view kCriticalPrefix = "JavaCritical_";

// The short name and then the long one, if the method has them.
std::vector<std::string> JniSymbols(const Method& method, std::string_view prefix);

}  // namespace gangway
