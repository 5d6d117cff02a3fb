// What making code needs besides its inputs. It is large, and it learns, so a generator keeps it.
#pragma once

#include "downcall/tail_memo.h"
#include "macro_assembler.h"

namespace gangway {

struct Workbench {
  std::unique_ptr<MacroAssembler> masm;
  std::vector<Move> moves;
  TailMemo tails;
};

}  // namespace gangway
