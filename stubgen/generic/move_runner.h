// The loops that run a list of moves.
#pragma once

#include "generic_frame.h"
#include "jni/jni_macro_assembler.h"

namespace gangway {

struct MoveBases {
  uint32_t ops;     // Those that the list can have.
  uint32_t loops;   // The commonest of those, which need no dispatch.
  Location source;  // Offsets count from these two.
  Location to;
  bool is_indirect = false;  // Each source is a pointer to its value.
  Location method_slot;
};

// It takes four scratch registers.
void RunMoves(MacroAssembler& masm, JniMacroAssembler& jni, const GenericFrame& frame,
              bool is_of_result, const MoveBases& bases);

}  // namespace gangway
