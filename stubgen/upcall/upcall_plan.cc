#include "upcall_plan.h"

#include <algorithm>

#include "values/runtime_calls.h"

namespace gangway {
namespace {

bool ParksResult(const StubContext& context, const CallSides& sides) {
  const Value& from = sides.runtime.result;
  const Value& to = sides.native.result;
  if (to.empty()) return false;
  if (sides.runtime.has_result_in_array) return true;
  // The `c` entry's handler follows the usual convention, and its caller may follow another.
  if (to.is_address()) return !from.is_address();
  if (GoesByAddress(sides.call.result()) && from != to) return true;
  const bool calls_after =
      context.policy().polls == Polls::kCall || context.policy().transition == Transition::kCas;
  // The x87 stack must be empty at any call, so no result waits there.
  return from.is_address() || to.location().is_x87() || (calls_after && !sides.call.is_critical());
}

int32_t StagingSize(const StubContext& context, const UpcallPlan& plan) {
  int32_t size = 0;
  for (size_t i = 0; i < plan.sides.call.arguments().size(); ++i) {
    if (const auto block = plan.BlockOf(i)) size += block->StagingSize(context.target());
  }
  return size;
}

UpcallFrame LayOutUpcallFrame(const StubContext& context, const UpcallPlan& plan) {
  const NativeAbi& abi = context.abi;
  const CallSides& sides = plan.sides;
  const bool has_thread = !sides.call.is_critical();
  const bool is_returned_in_memory = sides.native.result.is_address();
  FrameBuilder slots(abi, context.linkage().PushedSize(abi, plan.saved.core.size()));
  UpcallFrame frame;
  const int32_t float_size = abi.SavedFloatSize(sides.call.modifiers().convention);
  frame.floats = {plan.saved.floats, slots.TakeFloats(plan.saved.floats, float_size), float_size};
  if (has_thread) frame.arguments = slots.Take(SavedArgumentsSize(sides.native), 8);
  frame.callback = slots.Take(abi.word(), abi.word());
  if (is_returned_in_memory) frame.result_address = slots.Take(abi.word(), abi.word());
  if (!is_returned_in_memory || plan.parks_result) {
    // Even for void: a handler that is written for libffi may store a word anyway.
    const CType& type = sides.call.result();
    frame.result =
        slots.TakeBlock(std::max<size_t>(type.SizeOn(context.target()), 8),
                        sides.runtime.result.is_address() ? type.AlignmentOn(context.target()) : 1);
  }
  frame.staging = slots.TakeBlock(StagingSize(context, plan));
  frame.array = slots.Take(sides.runtime.array_size, 8).Plus(-sides.runtime.array_lowest);
  if (sides.runtime.has_result_in_array) frame.result = frame.array;
  if (has_thread) frame.link = slots.Take(2 * abi.word(), abi.word());
  frame.size = slots.SizeWith(
      std::max(context.entry.stack_offset + sides.runtime.stack.size, RuntimeArgumentsSize(abi)));
  return frame;
}

}  // namespace

Value UpcallPlan::ForHandler(Value value) const {
  for (Binding& binding : value.bindings()) {
    Location& at = binding.location;
    at = at.kind == Location::Kind::kMemory ? frame.array.Plus(at.value) : Outgoing(at, frame.size);
  }
  return value;
}

std::optional<BlockTransfer> UpcallPlan::BlockOf(size_t parameter) const {
  const CType& type = sides.call.arguments()[parameter];
  const Value& to = sides.runtime.arguments[parameter];
  if (!GoesByAddress(type) && !to.is_address()) return std::nullopt;
  return BlockTransfer{&type, sides.native.parameters[parameter], ForHandler(to), true};
}

std::optional<UpcallPlan> PlanUpcall(const StubContext& context, const CallSides& sides,
                                     int borrowed) {
  const NativeAbi& abi = context.abi;
  const RegisterSet thread = RegistersOf(context.target(), sides.runtime.thread_base, abi.word());
  const RegisterSet callers = abi.PreservedBy(sides.call.modifiers().convention);
  RegisterSet changed = callers - (sides.runtime.preserved & abi.callee_saved);
  if (!sides.call.is_critical()) changed = changed | thread;
  const auto saved = SavedRegisters::Choose(context, callers, changed, thread, borrowed);
  if (!saved) return std::nullopt;
  UpcallPlan plan{sides, ParksResult(context, sides), *saved};
  plan.frame = LayOutUpcallFrame(context, plan);
  return plan;
}

}  // namespace gangway
