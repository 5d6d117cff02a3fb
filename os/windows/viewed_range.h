#pragma once

#include <cstdint>

#include "code_range.h"

namespace gangway::os {

// What every CodeRange is on Windows, where a view cannot be mapped into reserved addresses. So the
// range maps the code's pages itself, and leaves them for its CodeMemory to commit.
class ViewedRange : public CodeRange {
 public:
  // The same pages as `code`.
  virtual uint8_t* writable_code() const = 0;
};

}  // namespace gangway::os
