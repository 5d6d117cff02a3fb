#include "stub_plan.h"

#include <algorithm>

#include "values/blocks.h"
#include "values/runtime_calls.h"

namespace gangway {
namespace {

// Whether the code around the native swaps a word or calls the runtime, other than in slow paths.
bool IsHeavy(const StubContext& context, const Shape& call) {
  const Policy& policy = context.policy();
  return !call.is_critical() &&
         (call.modifiers().is_synchronized || policy.polls == Polls::kCall ||
          context.PassesToken(call) || (call.is_normal() && policy.transition == Transition::kCas));
}

bool ResultNeedsSlot(const StubContext& context, const CallLayout& layout) {
  const Value& from = layout.native.result;
  const Value& to = layout.runtime.result;
  // Memory is the only way from the x87 stack to anywhere else.
  if (from.location().is_x87()) return !to.location().is_x87();
  if (!GoesByAddress(layout.call.result())) return false;
  if (!to.is_in_memory()) return from != to;
  return !from.is_address() && !CanAccessExactly(layout.call.result(), from, context.target());
}

StubPlan StartPlan(const StubContext& context, const CallLayout& layout) {
  const bool heavy = IsHeavy(context, layout.call);
  return {.layout = layout,
          .calls_before = heavy || context.GuardsClass(layout.call) ||
                          (context.policy().hooks && !layout.call.is_critical()),
          .parks_result = heavy || ResultNeedsSlot(context, layout)};
}

RegisterSet ThreadRegister(const StubContext& context, const CallLayout& layout) {
  return RegistersOf(context.target(), layout.runtime.thread_base, context.abi.word());
}

struct BlockNeeds {
  bool any = false;
  bool loops = false;
  int32_t staging_size = 0;
};

BlockNeeds BlockNeedsOf(const StubContext& context, const CallLayout& layout) {
  const Target target = context.target();
  const std::span<const CType> parameters = layout.call.parameters();
  BlockNeeds needs;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!GoesByAddress(parameters[i])) continue;
    const CType& type = parameters[i];
    const BlockTransfer transfer{&type, layout.runtime_parameter(i), layout.native.parameters[i],
                                 layout.runtime.is_c};
    needs.any = true;
    needs.loops |=
        MacroAssembler::CopyLoops(static_cast<int32_t>(type.SizeOn(target)), context.abi.word());
    needs.staging_size += transfer.StagingSize(target);
  }
  return needs;
}

Location TakeResultSlot(const StubContext& context, const StubPlan& plan, FrameBuilder& slots) {
  const CallLayout& layout = plan.layout;
  const CType& result = layout.call.result();
  // A fragment may need the slot for a guard, and its frame's size may not depend on that.
  const bool is_used = !result.is_void() && (!layout.call.is_critical() || plan.parks_result);
  if (!is_used && !plan.is_inline) return {};
  const bool skips_slot = layout.native.result.is_address() && layout.runtime.result.is_in_memory();
  if (!GoesByAddress(result) || skips_slot) return slots.Take(8, 8);
  return slots.TakeBlock(result.SizeOn(context.target()));
}

int FrameRootCount(const StubContext& context, const StubPlan& plan) {
  const Shape& call = plan.layout.call;
  int count = context.RootsClass(call) ? 1 : 0;
  for (size_t i = 0; i < call.arguments().size(); ++i) {
    if (call.arguments()[i].is_reference() && plan.home(i).is_none()) ++count;
  }
  return count;
}

// `used` bytes below the CFA are taken already, and the last of them are the method's.
FrameLayout LayOutFrame(const StubContext& context, const StubPlan& plan, int32_t used,
                        int32_t outgoing) {
  const CallLayout& layout = plan.layout;
  const Shape& call = layout.call;
  const int word = context.abi.word();
  FrameBuilder slots(context.abi, used);
  FrameLayout frame{.method = Location::Stack(-used)};
  slots.Take(FrameRootCount(context, plan) * context.layout.reference_size, 4);
  frame.result = TakeResultSlot(context, plan, slots);
  if (!call.is_critical() && context.policy().local_frames == LocalFrames::kEager) {
    frame.cookie = slots.Take(4, 4);
  }
  if (context.PassesToken(call)) frame.token = slots.Take(word, word);
  if (context.policy().class_root && call.is_normal()) frame.native = slots.Take(word, word);
  frame.floats = slots.TakeFloats(plan.saved.floats);
  if (plan.calls_before) {
    frame.arguments =
        slots.Take(SavedArgumentsSize(layout.native) + OverlappedArgumentsSize(context, layout), 8);
  }
  if (layout.runtime.result.is_address() || (plan.is_inline && GoesByAddress(call.result()))) {
    frame.result_address = slots.Take(word, word);
  }
  const BlockNeeds blocks = BlockNeedsOf(context, layout);
  if (blocks.loops) frame.freed = slots.Take(kFreedRegisters * word, word);
  frame.staging = slots.TakeBlock(blocks.staging_size);
  if (!call.is_critical()) outgoing = std::max(outgoing, RuntimeArgumentsSize(context.abi));
  frame.size = slots.SizeWith(outgoing);
  return frame;
}

// A method's fragment may fall back to its shared stub.
FrameLayout LayOutFragmentFrame(const StubContext& context, const StubPlan& plan) {
  const Shape& call = plan.layout.call;
  const int32_t fallback_arguments = call.is_method() ? LayOutCEntry(context, call).stack_size : 0;
  return LayOutFrame(context, plan, context.abi.word(),
                     std::max(plan.layout.native.stack_size, fallback_arguments));
}

// The return path compares with zero twice and stores it once or twice. Where that would otherwise
// take immediates, a register makes it short enough to keep a small stub within one cache line.
std::optional<Register> ChooseZero(const StubContext& context, const StubPlan& plan) {
  const CallLayout& layout = plan.layout;
  const Policy& policy = context.policy();
  const bool needs_scratch =
      plan.parks_result || policy.local_frames == LocalFrames::kEager ||
      (layout.call.is_normal() && policy.transition != Transition::kMembarrier);
  if (!context.abi.isa().stores_immediates || layout.call.is_critical() || needs_scratch) {
    return std::nullopt;
  }
  const auto [low, high] = context.abi.c.core_results;
  const RegisterSet free = (plan.saved.usable & context.abi.caller_saved).core() -
                           RegisterSet{low, high} -
                           RegistersOf(context.target(), layout.runtime.result);
  return free.empty() ? std::nullopt : std::optional(free.first());
}

// A push copies a word in half the bytes of a load and a store, and in less time. A double is not
// pushed, because the native would stall on loading its two halves as one.
bool CanPushParameters(const StubContext& context, const CallLayout& layout) {
  const std::span<const CType> parameters = layout.call.parameters();
  if (!context.abi.isa().pushes_arguments || parameters.empty()) return false;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].is_reference() || GoesByAddress(parameters[i])) return false;
    const Scalar scalar = RuntimeScalar(context, parameters[i]);
    const Location from = layout.runtime_parameter(i).location();
    const bool is_words = scalar.size == 4 || (scalar.size == 8 && !scalar.is_float);
    if (!is_words || from.is_float_register() || from.is_indirect()) return false;
  }
  return true;
}

bool ResultNeedsNoWork(const StubContext& context, const CallLayout& layout) {
  Value result = layout.native.result;
  const RuntimeSide& runtime = layout.runtime;
  // A widened result suits a caller that does not ask for one too.
  for (Binding& binding : result.bindings())
    binding.is_widened &= runtime.result.front().is_widened;
  if (result != runtime.result || layout.native.popped_size != runtime.popped_size) return false;
  if (result.empty() || GoesByAddress(layout.call.result())) return true;
  const Scalar scalar = RuntimeScalar(context, layout.call.result());
  return scalar.size == 8 || (scalar.size == 4 && (scalar.is_float || !runtime.widens_result));
}

// A C function owns its incoming stack arguments. Another convention may not say so. Only moves
// of scalars are ordered so that none overwrites another's source.
bool ArgumentsNeedNoFrame(const StubContext& context, const CallLayout& layout) {
  const BlockNeeds blocks = BlockNeedsOf(context, layout);
  const int32_t room = context.registers || blocks.any ? 0 : layout.runtime.stack_size;
  return layout.native.stack_size <= room && blocks.staging_size == 0;
}

}  // namespace

// A method's first two arguments take that room, and are passed after the last such call.
int32_t OverlappedArgumentsSize(const StubContext& context, const CallLayout& layout) {
  if (layout.call.is_method()) return 0;
  return std::min(layout.native.stack_size, RuntimeArgumentsSize(context.abi)) -
         context.abi.c.shadow_space;
}

std::optional<StubPlan> PlanStub(const StubContext& context, const CallLayout& layout,
                                 int borrowed) {
  const Shape& call = layout.call;
  const RegisterSet preserved = layout.runtime.preserved;
  const RegisterSet thread = ThreadRegister(context, layout);
  RegisterSet changed = context.abi.caller_saved;
  if (!call.is_critical() || call.modifiers().captures_errno) changed = changed | thread;
  if (context.policy().spill_preserved && !call.is_critical()) changed = changed | preserved.core();
  const auto saved = SavedRegisters::Choose(context, preserved, changed, thread, borrowed);
  if (!saved) return std::nullopt;

  StubPlan plan = StartPlan(context, layout);
  plan.pushes_parameters = CanPushParameters(context, layout);
  plan.saved = *saved;
  plan.zero = ChooseZero(context, plan);
  const int words = plan.saved.core.size() + (call.is_critical() ? 0 : 1);
  plan.frame = LayOutFrame(context, plan, context.linkage().PushedSize(context.abi, words),
                           layout.native.stack_size);
  return plan;
}

std::optional<StubPlan> PlanFragment(const StubContext& context, const CallLayout& layout,
                                     RegisterSet free, int borrowed) {
  const NativeAbi& abi = context.abi;
  const RegisterSet choices = (free & abi.callee_saved).core() - ThreadRegister(context, layout);
  const std::optional<RegisterSet> extra = Borrow(context, choices, borrowed);
  if (!extra) return std::nullopt;
  StubPlan plan = StartPlan(context, layout);
  plan.is_inline = true;
  plan.saved.usable = abi.caller_saved | abi.link_register() | *extra;
  plan.zero = ChooseZero(context, plan);
  plan.frame = LayOutFragmentFrame(context, plan);
  return plan;
}

std::optional<StubPlan> PlanTailCall(const StubContext& context, const CallLayout& layout) {
  const NativeAbi& abi = context.abi;
  const RegisterSet preserved = layout.runtime.preserved;
  if (!layout.call.is_critical() || layout.call.modifiers().captures_errno ||
      !(preserved & abi.caller_saved).empty() || !ArgumentsNeedNoFrame(context, layout) ||
      !ResultNeedsNoWork(context, layout)) {
    return std::nullopt;
  }
  RegisterSet usable = (abi.caller_saved | abi.callee_saved) - preserved;
  if (context.has_frame_records()) usable.Remove(abi.frame_pointer);
  return StubPlan{.layout = layout,
                  .is_tail_call = true,
                  .saved = {.usable = usable - ThreadRegister(context, layout)},
                  .frame = {.size = abi.entry_frame_size()}};
}

// Wherever a call site has its aggregates, they are in memory that is not padded.
int32_t FragmentFrameSize(const StubContext& context, const Shape& call) {
  const Value anywhere = Value::Address(Location::Constant(0), context.abi.word());
  const CallLayout layout{call,
                          RuntimeSide{.arguments = std::vector(call.arguments().size(), anywhere),
                                      .result = GoesByAddress(call.result()) ? anywhere : Value()},
                          LayOutNative(context, call)};
  StubPlan plan = StartPlan(context, layout);
  plan.is_inline = true;
  return LayOutFragmentFrame(context, plan).size;
}

FrameMap MapFrame(const StubContext& context, const StubPlan& plan) {
  const Shape& call = plan.layout.call;
  if (call.is_critical()) return {};
  const int word = context.abi.word();
  const auto method = static_cast<int32_t>(plan.frame.method.value);
  FrameMap map{.root_count = static_cast<uint32_t>(FrameRootCount(context, plan))};
  if (!call.result().is_void()) {
    map.result_offset = static_cast<int32_t>(plan.frame.result.value) - method;
  }
  if (plan.is_inline) return map;
  const RegisterSet spilled = plan.saved.core - context.abi.link_register();
  map.caller_offset = -method;
  map.return_offset = context.has_frame_records() ? -method - word : (spilled.size() + 1) * word;
  map.spilled_registers = static_cast<uint32_t>(spilled.bits());
  map.spill_offset = word;
  return map;
}

}  // namespace gangway
