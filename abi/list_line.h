// One line of a list, as people type it. docs/inputs.md has the grammar.
#pragma once

#include <string>
#include <string_view>

#include <gangway/method.h>

namespace gangway {

inline constexpr std::string_view kLineExample = "as in 'static java/lang/Math.sin(D)D'";

// A line ends in LF, CR LF or CR.
std::string_view TakeLine(std::string_view& text);

// The line without its comment, and with every blank as a space, or empty if that leaves nothing.
// Only a line with more than printable ASCII is copied, into `storage`.
Result<std::string_view> CleanLine(std::string_view line, std::string& storage);

// The same for text that has to be one line, and not an empty one.
Result<std::string_view> CleanOnlyLine(std::string_view text, std::string& storage);

// Takes what those return. Shape::Of accepts what this returns, but its names are not checked.
Result<Method> ParseCleanLine(std::string_view line);

}  // namespace gangway
