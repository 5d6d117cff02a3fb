#include "call_frame.h"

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
          context.RestoresErrno(call.modifiers()) || context.PassesToken(call) ||
          (call.is_normal() && policy.transition == Transition::kCas));
}

bool ResultNeedsSlot(const StubContext& context, const CallSides& sides) {
  const Value& from = sides.native.result;
  const Value& to = sides.runtime.result;
  // Memory is the only way from the x87 stack to anywhere else.
  if (from.location().is_x87()) return !to.location().is_x87();
  if (!GoesByAddress(sides.call.result())) return false;
  if (!to.is_in_memory()) return from != to;
  return !from.is_address() && !CanAccessExactly(sides.call.result(), from, context.target());
}

void RouteResult(const StubContext& context, const CallSides& sides, ResultRoute& route) {
  const CType& type = sides.call.result();
  if (GoesByAddress(type)) {
    route.block_size = static_cast<int32_t>(type.SizeOn(context.target()));
  } else {
    route.scalar = type;
  }
  route.native = sides.native.result;
  route.convention = sides.native.convention;
  route.callers = sides.runtime.result;
  if (route.callers.is_address()) route.address = route.callers.location();
  route.is_to_c = sides.runtime.is_c;
  route.widens = sides.runtime.widens_result;
}

CallFrame StartFrame(const StubContext& context, const CallSides& sides) {
  const Shape& call = sides.call;
  const bool heavy = IsHeavy(context, call);
  CallFrame frame;
  frame.modifiers = call.modifiers();
  frame.calls_before =
      heavy || context.GuardsClass(call) || (context.policy().hooks && !call.is_critical());
  frame.parks_result = heavy || ResultNeedsSlot(context, sides);
  frame.thread_base = sides.runtime.thread_base;
  frame.popped_size = sides.runtime.stack.popped;
  RouteResult(context, sides, frame.result);
  return frame;
}

RegisterSet ThreadRegister(const StubContext& context, const CallSides& sides) {
  return RegistersOf(context.target(), sides.runtime.thread_base, context.abi.word());
}

struct BlockNeeds {
  bool any = false;
  bool loops = false;
  int32_t staging_size = 0;
};

BlockNeeds BlockNeedsOf(const StubContext& context, const CallSides& sides) {
  const Target target = context.target();
  const std::span<const CType> parameters = sides.call.parameters();
  BlockNeeds needs;
  if (sides.call.is_method()) return needs;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!GoesByAddress(parameters[i])) continue;
    const CType& type = parameters[i];
    const BlockTransfer transfer{&type, sides.runtime_parameter(i), sides.native.parameters[i],
                                 sides.runtime.is_c};
    needs.any = true;
    needs.loops |=
        MacroAssembler::CopyLoops(static_cast<int32_t>(type.SizeOn(target)), context.abi.word());
    needs.staging_size += transfer.StagingSize(target);
  }
  return needs;
}

Location TakeResultSlot(const CType& type, const CallFrame& frame, FrameBuilder& builder) {
  const ResultRoute& result = frame.result;
  // A fragment may need the slot for a guard, and its frame's size may not depend on that.
  const bool is_used = !result.is_void() && (!frame.is_critical() || frame.parks_result);
  if (!is_used && !frame.is_inline) return {};
  const bool skips_slot = result.native.is_address() && result.callers.is_in_memory();
  if (!result.block_size || skips_slot) return builder.Take(8, 8);
  const bool is_seen_by_native = result.native.is_address();
  return builder.TakeBlock(std::max(*result.block_size, 1),
                           is_seen_by_native ? type.AlignmentOn(result.convention->target) : 1);
}

void TakeRoots(const StubContext& context, const CallSides& sides, FrameBuilder& builder,
               CallFrame& frame) {
  const Shape& call = sides.call;
  if (call.is_critical()) return;
  const int size = context.layout.reference_size;
  frame.root_count = context.RootsClass(call) ? 1 : 0;
  // A receiver that goes straight to the native needs no slot to wait in.
  if (!context.stores_roots && !(call.has_receiver() && frame.calls_before)) return;
  if (call.has_receiver() || context.RootsClass(call)) frame.slots.object = frame.Root(0, size);
  if (call.has_receiver() && !sides.runtime.home(0).is_none()) {
    frame.slots.object = sides.runtime.home(0);
  }
  for (size_t i = 0; i < (context.stores_roots ? call.arguments().size() : 1); ++i) {
    if (call.arguments()[i].is_reference() && sides.runtime.home(i).is_none()) ++frame.root_count;
  }
  builder.Take(frame.root_count * size, 4);
}

// A call may change the register that the address came in, or the array that held it.
void TakeResultAddressSlot(FrameBuilder& builder, int word, CallFrame& frame) {
  Location& given = frame.result.address;
  if (given.is_none() && !(frame.is_inline && frame.result.block_size)) return;
  const Location slot = builder.Take(word, word);
  const bool lasts = given.is_none() || given.is_stack() || given.is_constant() ||
                     (given.is_register() && !frame.saved.usable.Contains(given.reg));
  if (!lasts) given = slot;
}

// `used` bytes below the CFA are taken already, and the last of them are the method's.
void TakeSlots(const StubContext& context, const CallSides& sides, int32_t used, int32_t outgoing,
               CallFrame& frame) {
  const Shape& call = sides.call;
  const int word = context.abi.word();
  FrameBuilder builder(context.abi, used);
  FrameSlots& slots = frame.slots;
  slots.method = Location::Stack(-used);
  TakeRoots(context, sides, builder, frame);
  slots.result = TakeResultSlot(call.result(), frame, builder);
  if (!call.is_critical() && context.policy().local_frames == LocalFrames::kEager) {
    slots.cookie = builder.Take(4, 4);
  }
  if (context.PassesToken(call)) slots.token = builder.Take(word, word);
  if (context.RestoresErrno(call.modifiers())) slots.kept_errno = builder.Take(2 * word, word);
  if (context.policy().class_root && call.is_normal() && sides.native.address == 0) {
    slots.native = builder.Take(word, word);
  }
  slots.floats = builder.TakeFloats(frame.saved.floats, context.abi.saved_float_size);
  if (frame.calls_before) {
    slots.arguments = builder.Take(
        SavedArgumentsSize(sides.native) + OverlappedArgumentsSize(context, call, sides.native), 8);
  }
  TakeResultAddressSlot(builder, word, frame);
  const BlockNeeds blocks = BlockNeedsOf(context, sides);
  if (blocks.loops) slots.freed = builder.Take(kFreedRegisters * word, word);
  slots.staging = builder.TakeBlock(blocks.staging_size);
  if (!call.is_critical()) outgoing = std::max(outgoing, RuntimeArgumentsSize(context.abi));
  frame.size = builder.SizeWith(outgoing);
}

// A method's fragment may fall back to its shared stub.
void TakeFragmentSlots(const StubContext& context, const CallSides& sides, CallFrame& frame) {
  const int32_t fallback =
      sides.call.is_method() ? LayOutCEntry(context, sides.call).stack.size : 0;
  frame.is_inline = true;
  TakeSlots(context, sides, context.abi.word(), std::max(sides.native.stack.size, fallback), frame);
}

// The return path compares with zero twice and stores it once or twice. Where that would otherwise
// take immediates, a register makes it short enough to keep a small stub within one cache line.
std::optional<Register> ChooseZero(const StubContext& context, const CallFrame& frame) {
  const Policy& policy = context.policy();
  const bool needs_scratch = frame.parks_result || policy.local_frames == LocalFrames::kEager ||
                             (frame.is_normal() && policy.transition != Transition::kMembarrier);
  if (!context.abi.isa().stores_immediates || frame.is_critical() || needs_scratch) {
    return std::nullopt;
  }
  const auto [low, high] = context.abi.c.core_results;
  const RegisterSet free = (frame.saved.usable & context.abi.caller_saved).core() -
                           RegisterSet{low, high} -
                           RegistersOf(context.target(), frame.result.callers);
  return free.empty() ? std::nullopt : std::optional(free.first());
}

// A push copies a word in half the bytes of a load and a store, and in less time. A double is not
// pushed, because the native would stall on loading its two halves as one.
bool CanPushParameters(const StubContext& context, const CallSides& sides) {
  const std::span<const CType> parameters = sides.call.parameters();
  if (!context.abi.isa().pushes_arguments || parameters.empty() ||
      sides.call.signature().thread_position)
    return false;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].is_reference() || GoesByAddress(parameters[i])) return false;
    const Scalar scalar = RuntimeScalar(context, parameters[i]);
    const Location from = sides.runtime_parameter(i).location();
    const bool is_words = scalar.size == 4 || (scalar.size == 8 && !scalar.is_float);
    if (!is_words || from.is_float_register() || from.is_indirect()) return false;
  }
  return true;
}

bool ResultNeedsNoWork(const StubContext& context, const CallSides& sides) {
  Value result = sides.native.result;
  const RuntimeSide& runtime = sides.runtime;
  // A widened result suits a caller that does not ask for one too.
  for (Binding& binding : result.bindings())
    binding.is_widened &= runtime.result.front().is_widened;
  if (result != runtime.result || sides.native.stack.popped != runtime.stack.popped) return false;
  if (result.empty() || GoesByAddress(sides.call.result())) return true;
  const Scalar scalar = RuntimeScalar(context, sides.call.result());
  return scalar.size == 8 || (scalar.size == 4 && (scalar.is_float || !runtime.widens_result));
}

// A C function owns its incoming stack arguments. Another convention may not say so. Only moves
// of scalars are ordered so that none overwrites another's source.
bool ArgumentsNeedNoFrame(const StubContext& context, const CallSides& sides) {
  const BlockNeeds blocks = BlockNeedsOf(context, sides);
  const int32_t room = context.registers || blocks.any ? 0 : sides.runtime.stack.size;
  return sides.native.stack.size <= room && blocks.staging_size == 0;
}

}  // namespace

// A method's first two arguments take that room, and are passed after the last such call.
int32_t OverlappedArgumentsSize(const StubContext& context, const Shape& call,
                                const Placement& native) {
  if (call.is_method()) return 0;
  const int32_t overwritten = std::min(native.stack.size, RuntimeArgumentsSize(context.abi));
  return std::max(overwritten - native.convention->shadow_space, 0);
}

std::optional<CallFrame> PlanStub(const StubContext& context, const CallSides& sides,
                                  int borrowed) {
  const Shape& call = sides.call;
  const RegisterSet preserved = sides.runtime.preserved;
  const RegisterSet thread = ThreadRegister(context, sides);
  RegisterSet changed = context.abi.ChangedBy(call.modifiers().convention);
  if (!call.is_critical() || context.CopiesErrno(call.modifiers())) changed = changed | thread;
  if (context.policy().spill_preserved && !call.is_critical()) changed = changed | preserved.core();
  const auto saved = SavedRegisters::Choose(context, preserved, changed, thread, borrowed);
  if (!saved) return std::nullopt;

  CallFrame frame = StartFrame(context, sides);
  frame.pushes_parameters = CanPushParameters(context, sides);
  frame.saved = *saved;
  frame.zero = ChooseZero(context, frame);
  const int words = frame.saved.core.size() + (call.is_critical() ? 0 : 1);
  TakeSlots(context, sides, context.linkage().PushedSize(context.abi, words),
            sides.native.stack.size, frame);
  return frame;
}

std::optional<CallFrame> PlanFragment(const StubContext& context, const CallSides& sides,
                                      RegisterSet free, int borrowed) {
  const NativeAbi& abi = context.abi;
  const RegisterSet changed = abi.ChangedBy(sides.call.modifiers().convention);
  const RegisterSet choices =
      (free & abi.callee_saved).core() - changed - ThreadRegister(context, sides);
  const std::optional<RegisterSet> extra = Borrow(context, choices, borrowed);
  if (!extra) return std::nullopt;
  CallFrame frame = StartFrame(context, sides);
  frame.saved.usable = changed | abi.link_register() | *extra;
  frame.zero = ChooseZero(context, frame);
  TakeFragmentSlots(context, sides, frame);
  return frame;
}

std::optional<CallFrame> PlanTailCall(const StubContext& context, const CallSides& sides) {
  const NativeAbi& abi = context.abi;
  const RegisterSet preserved = sides.runtime.preserved;
  if (!sides.call.is_critical() || context.CopiesErrno(sides.call.modifiers()) ||
      !(preserved & abi.ChangedBy(sides.call.modifiers().convention)).empty() ||
      !ArgumentsNeedNoFrame(context, sides) || !ResultNeedsNoWork(context, sides)) {
    return std::nullopt;
  }
  RegisterSet usable = (abi.caller_saved | abi.callee_saved) - preserved;
  if (context.has_frame_records()) usable.Remove(abi.frame_pointer);
  CallFrame frame = StartFrame(context, sides);
  frame.is_tail_call = true;
  frame.saved.usable = usable - ThreadRegister(context, sides);
  frame.size = abi.entry_frame_size();
  return frame;
}

Location CallFrame::ResultBytes() const {
  if (!result.native.is_address() || !result.callers.is_in_memory()) return slots.result;
  return result.callers.is_address() ? Location::Through(result.address)
                                     : result.callers.location();
}

// Wherever a call site has its aggregates, they are in memory that is not padded.
int32_t FragmentFrameSize(const StubContext& context, const Shape& call) {
  const Value anywhere = Value::Address(Location::Constant(0), context.abi.word());
  // The inner type is named, or gcc 12 destroys it twice if a later initialiser throws.
  const CallSides sides{call,
                        RuntimeSide{.arguments = std::vector(call.arguments().size(), anywhere),
                                    .result = GoesByAddress(call.result()) ? anywhere : Value()},
                        LayOutNative(context, call)};
  CallFrame frame = StartFrame(context, sides);
  TakeFragmentSlots(context, sides, frame);
  return frame.size;
}

FrameMap MapFrame(const StubContext& context, const CallFrame& frame) {
  if (frame.is_critical()) return {};
  const int word = context.abi.word();
  const auto method = static_cast<int32_t>(frame.slots.method.value);
  FrameMap map{.root_count = static_cast<uint32_t>(frame.root_count)};
  if (!frame.result.is_void()) {
    map.result_offset = static_cast<int32_t>(frame.slots.result.value) - method;
  }
  if (frame.is_inline) return map;
  const RegisterSet spilled = frame.saved.core - context.abi.link_register();
  map.caller_offset = -method;
  map.return_offset = context.has_frame_records() ? -method - word : (spilled.size() + 1) * word;
  map.spilled_registers = static_cast<uint32_t>(spilled.bits());
  map.spill_offset = word;
  return map;
}

}  // namespace gangway
