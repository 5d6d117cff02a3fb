// The one recipe for a native call, on every architecture: a head, which reaches the native, and a
// tail, which returns from it. A fragment is the same with no prologue or epilogue, and a C call is
// a JNI call with no references, so a fix reaches them all.
#pragma once

#include "head.h"
#include "tail.h"

namespace gangway {

// A path comes after those that lead to it, as it is emitted only if one does.
inline void EmitSlowPaths(Head& head, Tail& tail) {
  tail.EmitRarePaths();
  head.EmitSlowCalls();
  tail.SlowReturn();
}

// One try at a stub, which lies in the assembler. Null if that has a fault.
CodeBlob* EmitStub(Workbench& bench, const StubContext& context, const CallFrame& frame,
                   const CallSides& sides);

}  // namespace gangway
