// The pieces of a value on the command line of `gangway call`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <gangway/result.h>

namespace gangway {

// The descriptor is well formed.
std::vector<std::string_view> ParameterDescriptors(std::string_view descriptor);

// `int[]` as `[I`, and `a.B` or `a/B` as `La/B;`. String and Object need no package.
Result<std::string> DescriptorOf(std::string_view java_type);
std::string JavaTypeOf(std::string_view descriptor);

// What lies between the commas of `[a, [b, c]]` or `{a, b}`, with no spaces at its ends.
Result<std::vector<std::string_view>> SplitItems(std::string_view bracketed);

std::string_view Trimmed(std::string_view text);

}  // namespace gangway
