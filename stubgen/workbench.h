// What making code needs besides its inputs. It is large, so a generator keeps one for the next
// stub. A thread that finds it in use makes another, and nobody waits.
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
