#pragma once

#include <cstdint>
#include <vector>

#include <gangway/method.h>

namespace gangway::host {

// Where a stub with the `c` entry takes its arguments. It is worked out once, as the stub is
// linked.
struct CCallPlan {
  struct Move {
    uint16_t argument;  // The thread and the method come first.
    uint16_t to;
    uint8_t from;
    bool is_float32;
    bool is_widened;
    bool is_wide;  // Eight bytes, and not four.
  };

  std::vector<Move> moves;  // None if the stub takes more than scalars, or too many of them.
  bool has_few_words = true;
  bool has_float_registers = false;
};

CCallPlan PlanCCall(const Shape& shape);

}  // namespace gangway::host
