// What `gangway list --json` prints. docs/json.md is the manual.
#pragma once

#include "inputs.h"
#include "write_bytes.h"

namespace gangway {

Status WriteJson(const NativeMethods& natives, TextWriter& out);

}  // namespace gangway
