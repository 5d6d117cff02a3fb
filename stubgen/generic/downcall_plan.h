// A generic downcall's frame. It is as a compiled stub's, with room for the most roots that a
// method can have.
#pragma once

#include "generic_frame.h"
#include "generic_stubs.h"
#include "plan/call_frame.h"

namespace gangway {

class GenericPlan {
 public:
  GenericPlan(const StubContext& context, const GenericRequest& request, const CallSides& sides,
              const SavedRegisters& saved);
  GenericPlan(const GenericPlan&) = delete;  // `frame` points at `generic`.

 private:
  FrameBuilder builder_;

 public:
  CallFrame fixed;  // As the prologue sees it.
  Location array;
  Location handle;  // Of the receiver or the class.
  Location bottom;  // The stack pointer, where a callee may pop.
  GenericFrame generic;
  CallFrame frame;  // As the rest sees it, from the base register.
};

}  // namespace gangway
