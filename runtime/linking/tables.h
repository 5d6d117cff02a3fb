// Reading the method table of a generated object.
#pragma once

#include <gangway/layout.h>
#include <gangway/method.h>
#include <gangway/method_table.h>
#include <gangway/result.h>

namespace gangway::host {

// Whether a runtime with this transition can run the table's stubs.
Status CheckTable(const gangway_table& table, Transition transition);

Result<Method> ReadMethod(const gangway_table& table, const gangway_method& row);

}  // namespace gangway::host
