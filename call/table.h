// The table of moves that a generic stub runs for one shape.
#pragma once

#include <gangway/generic_table.h>
#include <gangway/method.h>

#include "move_list.h"

// The first words are as TableField has them, and the moves follow.
struct gangway_prepared {
  uintptr_t flags;
  intptr_t area_growth;
  intptr_t image_offset;
  const gangway::generic::TableMove* result_moves;
  uintptr_t result_size;
  intptr_t result_offset;
  gangway_code
      plain_call;  // Where gangway_call goes, which for a runtime's own table is a refusal.
  gangway_stub stub;
};

namespace gangway::generic {

// The result is from malloc, and is the last thing to be allocated.
Result<gangway_prepared*> Prepare(const gangway_generic_table& generic, const Shape& shape);

}  // namespace gangway::generic
