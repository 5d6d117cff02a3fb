#include "stub_plan.h"

namespace gangway {
namespace {

constexpr int kMostRuntimeArguments = 3;

// Whether the code around the native swaps a word or calls the runtime, other than in slow paths.
bool IsHeavy(const StubContext& context, const CallLayout& layout) {
  const Policy& policy = context.policy();
  return !layout.is_critical() &&
         (layout.shape.modifiers().is_synchronized || policy.polls == Polls::kCall ||
          (layout.is_normal() && policy.transition == Transition::kCas));
}

StubPlan StartPlan(const StubContext& context, const CallLayout& layout) {
  const bool heavy = IsHeavy(context, layout);
  // Memory is the only way from the x87 stack to anywhere else.
  const bool leaves_x87 =
      layout.native.result.location().is_x87() && !layout.caller.result.location().is_x87();
  return {.layout = layout,
          .calls_before = heavy || (context.policy().hooks && !layout.is_critical()),
          .parks_result = heavy || leaves_x87};
}

RegisterSet ThreadRegister(const StubContext& context, const CallLayout& layout) {
  return RegistersOf(context.target(), layout.caller.thread_base, context.abi.word());
}

RegisterSet LinkRegister(const NativeAbi& abi) {
  return abi.link ? RegisterSet{*abi.link} : RegisterSet();
}

std::optional<RegisterSet> Borrow(const NativeAbi& abi, RegisterSet choices, int count) {
  if (count == 0) return RegisterSet();
  if (count > choices.size()) return std::nullopt;
  if (count < choices.size()) choices.Remove(abi.frame_pointer);
  RegisterSet borrowed;
  for (const Register reg : choices) {
    if (borrowed.size() < count) borrowed.Add(reg);
  }
  return borrowed;
}

RegisterSet WholeFloats(Target target, RegisterSet floats) {
  if (!IsThumb(target)) return floats;
  RegisterSet even;
  for (const Register reg : floats) even.Add(Register::Float(reg.number() & ~1));
  return even;
}

int RegisterPieces(const NativeSide& native) {
  int count = 0;
  for (const Value& value : native.parameters) {
    for (const Piece& piece : value.pieces()) count += piece.location.is_register() ? 1 : 0;
  }
  return count;
}

// `used` bytes below the CFA are taken already, and the last of them are the method's.
FrameLayout LayOutFrame(const StubContext& context, const StubPlan& plan, int32_t used,
                        int32_t outgoing) {
  const CallLayout& layout = plan.layout;
  const NativeAbi& abi = context.abi;
  FrameLayout frame{.method = Location::Stack(-used)};
  auto take = [&](int32_t size, int32_t alignment) {
    if (size == 0) return Location();
    used = RoundUp(used + size, alignment);
    return Location::Stack(-used);
  };
  take(layout.shape.root_count() * context.layout.reference_size, 4);
  const bool has_result = layout.result_type() != Type::kVoid;
  // A fragment may need a result slot for a guard, and its frame's size may not depend on that.
  if (plan.is_inline || (has_result && (!layout.is_critical() || plan.parks_result))) {
    frame.result = take(8, 8);
  }
  if (!layout.is_critical() && context.policy().local_frames == LocalFrames::kEager) {
    frame.cookie = take(4, 4);
  }
  frame.floats = take(8 * plan.saved_floats.size(), 8);
  if (plan.calls_before) frame.arguments = take(8 * RegisterPieces(layout.native), 8);
  if (!layout.is_critical() && abi.c.core_arguments.empty()) {
    outgoing = std::max(outgoing, kMostRuntimeArguments * abi.word());
  }
  frame.size = RoundUp(used + outgoing, abi.stack_alignment);
  return frame;
}

FrameLayout LayOutFragmentFrame(const StubContext& context, const StubPlan& plan) {
  const int32_t fallback_arguments = LayOutCEntry(context, plan.layout.shape).stack_size;
  return LayOutFrame(context, plan, context.abi.word(),
                     std::max(plan.layout.native.stack_size, fallback_arguments));
}

// The return path compares with zero twice and stores it once or twice. On x86 a register makes
// that short enough to keep a small stub within one cache line.
std::optional<Register> ChooseZero(const StubContext& context, const StubPlan& plan) {
  const CallLayout& layout = plan.layout;
  const Policy& policy = context.policy();
  const bool needs_scratch = plan.parks_result || policy.local_frames == LocalFrames::kEager ||
                             (layout.is_normal() && policy.transition != Transition::kMembarrier);
  if (context.abi.link || layout.is_critical() || needs_scratch) {
    return std::nullopt;
  }
  const auto [low, high] = context.abi.c.core_results;
  const RegisterSet free = (plan.usable & context.abi.caller_saved).core() -
                           RegisterSet{low, high} -
                           RegistersOf(context.target(), layout.caller.result);
  return free.empty() ? std::nullopt : std::optional(free.first());
}

// x86 copies a word with one push, in half the bytes of a load and a store, and in less time. A
// double is not pushed, because the native would stall on loading its two halves as one.
bool CanPushParameters(const StubContext& context, const CallLayout& layout) {
  // Each push takes an unwind row, and a code cache has room for only so many.
  constexpr size_t kMostPushed = 12;
  const std::span<const Type> types = layout.shape.signature().parameters();
  if (context.target() != Target::kX86 || types.empty() || types.size() > kMostPushed) return false;
  for (size_t i = 0; i < types.size(); ++i) {
    const bool is_words =
        types[i] == Type::kInt || types[i] == Type::kLong || types[i] == Type::kFloat;
    if (!is_words || layout.source_of(i).location().is_float_register()) return false;
  }
  return true;
}

bool ResultNeedsNoWork(const CallLayout& layout) {
  const Value& result = layout.native.result;
  if (result != layout.caller.result) return false;
  if (result.empty()) return true;
  const bool is_widened = layout.caller.widens_result && layout.result_type() == Type::kInt;
  return result.pieces()[0].extension == Extension::kNone && !is_widened;
}

}  // namespace

std::optional<StubPlan> PlanStub(const StubContext& context, const CallLayout& layout,
                                 int borrowed) {
  const NativeAbi& abi = context.abi;
  const RegisterSet preserved = layout.caller.preserved;
  const RegisterSet thread = ThreadRegister(context, layout);
  const bool needs_thread = !layout.is_critical() || layout.shape.modifiers().captures_errno;

  RegisterSet saved = (preserved & abi.caller_saved) | LinkRegister(abi);
  if (needs_thread) saved = saved | (thread & preserved);
  if (context.policy().spill_preserved && !layout.is_critical()) saved = saved | preserved.core();
  const std::optional<RegisterSet> extra = Borrow(abi, preserved.core() - saved - thread, borrowed);
  if (!extra) return std::nullopt;
  saved = saved | *extra;

  StubPlan plan = StartPlan(context, layout);
  plan.pushes_parameters = CanPushParameters(context, layout);
  plan.saved = saved.core();
  plan.saved_floats = WholeFloats(context.target(), saved.floats());
  plan.usable = (((abi.caller_saved | abi.callee_saved) - preserved) | saved) - thread;
  const int32_t words = plan.saved.size() + (layout.is_critical() ? 0 : 1);
  const int32_t pushed = abi.entry_frame_size() + RoundUp(words * abi.word(), abi.push_alignment);
  plan.zero = ChooseZero(context, plan);
  plan.frame = LayOutFrame(context, plan, pushed, layout.native.stack_size);
  return plan;
}

std::optional<StubPlan> PlanFragment(const StubContext& context, const CallLayout& layout,
                                     RegisterSet free, int borrowed) {
  const NativeAbi& abi = context.abi;
  const RegisterSet choices = (free & abi.callee_saved).core() - ThreadRegister(context, layout);
  const std::optional<RegisterSet> extra = Borrow(abi, choices, borrowed);
  if (!extra) return std::nullopt;
  StubPlan plan = StartPlan(context, layout);
  plan.is_inline = true;
  plan.usable = abi.caller_saved | LinkRegister(abi) | *extra;
  plan.zero = ChooseZero(context, plan);
  plan.frame = LayOutFragmentFrame(context, plan);
  return plan;
}

std::optional<StubPlan> PlanTailCall(const StubContext& context, const CallLayout& layout) {
  const NativeAbi& abi = context.abi;
  const RegisterSet preserved = layout.caller.preserved;
  // A C function owns its incoming stack arguments. Another convention may not say so.
  const int32_t room = context.registers ? 0 : layout.caller.stack_size;
  if (!layout.is_critical() || layout.shape.modifiers().captures_errno ||
      !(preserved & abi.caller_saved).empty() || layout.native.stack_size > room ||
      !ResultNeedsNoWork(layout)) {
    return std::nullopt;
  }
  return StubPlan{
      .layout = layout,
      .is_tail_call = true,
      .usable = (abi.caller_saved | abi.callee_saved) - preserved - ThreadRegister(context, layout),
      .frame = {.size = abi.entry_frame_size()}};
}

int32_t FragmentFrameSize(const StubContext& context, const Shape& shape) {
  const CallLayout layout{shape, {}, LayOutNative(context, shape)};
  StubPlan plan = StartPlan(context, layout);
  plan.is_inline = true;
  return LayOutFragmentFrame(context, plan).size;
}

FrameMap MapFrame(const StubContext& context, const StubPlan& plan) {
  if (plan.layout.is_critical()) return {};
  const NativeAbi& abi = context.abi;
  const auto method = static_cast<int32_t>(plan.frame.method.value);
  FrameMap map{.root_count = static_cast<uint32_t>(plan.layout.shape.root_count())};
  if (plan.layout.result_type() != Type::kVoid) {
    map.result_offset = static_cast<int32_t>(plan.frame.result.value) - method;
  }
  if (plan.is_inline) return map;
  const RegisterSet spilled = plan.saved - LinkRegister(abi);
  map.caller_offset = -method;
  map.return_offset = (spilled.size() + 1) * abi.word();
  map.spilled_registers = static_cast<uint32_t>(spilled.bits());
  map.spill_offset = abi.word();
  return map;
}

}  // namespace gangway
