#include "downcall_plan.h"

#include <algorithm>

#include "values/runtime_calls.h"

namespace gangway {
namespace {

int32_t PushedWithMethod(const StubContext& context, const SavedRegisters& saved) {
  return context.linkage().PushedSize(context.abi, saved.core.size() + 1);
}

CallFrame LayOutFixedPart(const StubContext& context, const GenericRequest& request,
                          const CallSides& sides, const SavedRegisters& saved,
                          FrameBuilder& builder) {
  using namespace generic;
  const int word = context.abi.word();
  const Policy& policy = context.policy();
  CallFrame frame{.modifiers = request.modifiers,
                  .calls_before = true,
                  .parks_result = true,
                  .saved = saved,
                  .thread_base = sides.runtime.thread_base};
  frame.modifiers.is_synchronized = request.Serves(kMonitors);
  frame.modifiers.captures_errno = request.Serves(kErrno);
  FrameSlots& slots = frame.slots;
  slots.method = Location::Stack(-PushedWithMethod(context, saved));
  if (request.PassesEnv()) {
    builder.Take((context.stores_roots ? kMaxArgumentSlots + 1 : 1) * context.layout.reference_size,
                 4);
  }
  slots.result = builder.Take(8, 8);
  if (!frame.is_critical() && policy.local_frames == LocalFrames::kEager)
    slots.cookie = builder.Take(4, 4);
  if (frame.is_normal() && policy.transition == Transition::kToken)
    slots.token = builder.Take(word, word);
  if (context.RestoresErrno(frame.modifiers)) slots.kept_errno = builder.Take(2 * word, word);
  if (frame.is_normal() && policy.class_root) slots.native = builder.Take(word, word);
  slots.floats = builder.TakeFloats(saved.floats, context.abi.saved_float_size);
  const int32_t overlapped =
      RuntimeArgumentsSize(context.abi) - sides.native.convention->shadow_space;
  slots.arguments = builder.Take(std::max(overlapped, 0), word);
  return frame;
}

}  // namespace

GenericPlan::GenericPlan(const StubContext& context, const GenericRequest& request,
                         const CallSides& sides, const SavedRegisters& saved)
    : builder_(context.abi, PushedWithMethod(context, saved)),
      fixed(LayOutFixedPart(context, request, sides, saved, builder_)),
      array(builder_.Take(context.abi.word(), context.abi.word())),
      handle(builder_.Take(context.abi.word(), context.abi.word())),
      bottom(builder_.Take(context.abi.word(), context.abi.word())),
      generic(context, builder_) {
  fixed.size = builder_.SizeWith(0);
  generic.Anchor(fixed.size);
  frame = fixed;
  frame.generic = &generic;
  FrameSlots& s = frame.slots;
  for (Location* slot : {&s.method, &s.result, &s.cookie, &s.token, &s.kept_errno, &s.native,
                         &s.floats, &s.arguments, &array, &handle, &bottom}) {
    *slot = generic.Anchored(*slot, fixed.size);
  }
  s.object = Location::Through(handle);
}

}  // namespace gangway
