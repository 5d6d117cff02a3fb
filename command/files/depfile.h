#pragma once

#include <span>
#include <string>
#include <string_view>

#include <gangway/result.h>

namespace gangway {

// A rule in the syntax that Make and Ninja share.
Result<std::string> DepfileText(std::string_view target, std::span<const std::string> inputs);

}  // namespace gangway
