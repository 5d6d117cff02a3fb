// The list format: one method a line. docs/inputs.md has the grammar.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <gangway/method.h>

namespace gangway {

// One line, as people type it. Shape::Of accepts every method that this returns.
Result<Method> ParseMethodLine(std::string_view line);

// Visits each method of a list, with its line number. An error, the visitor's too, ends the reading
// and comes back as `file_name:line: cause`.
Status ParseMethodList(std::string_view bytes, std::string_view file_name,
                       const std::function<Status(Method, uint32_t line)>& visit);

// What a method or a C function must be for `gen` to take it.

// Refuses names that no class can declare (JVM specification, 4.2), that are no C function's
// symbol, or that no method table can hold.
Status CheckNames(const Method& method);

// That, and what Shape would refuse.
Status CheckMethod(const Method& method);

}  // namespace gangway
