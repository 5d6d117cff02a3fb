// A generic downcall is the usual recipe with another way of moving values. Its head runs the
// table's moves, and it has an ordinary tail for each of no result, a reference, and any other.
#include <deque>

#include "downcall/tail.h"
#include "generic_head.h"

namespace gangway {
namespace {

using namespace generic;

// One of the stub's tails, and the flag that leads to it.
struct Ending {
  Ending(Workbench& bench, const StubContext& context, const CallFrame& shared, ResultRoute route,
         uint32_t when)
      : flag(when),
        start(bench.masm->NewLabel()),
        abandon(bench.masm->NewLabel()),
        frame(WithResult(shared, std::move(route))),
        tail(bench, context, frame, abandon) {}

  static CallFrame WithResult(CallFrame frame, ResultRoute route) {
    frame.result = std::move(route);
    return frame;
  }

  const uint32_t flag;
  const Label start;
  const Label abandon;
  const CallFrame frame;
  Tail tail;
};

// Any value is a block that is in its place already. The `array` entry returns its slot's bits.
std::deque<Ending> EndingsOf(Workbench& bench, const StubContext& context, const GenericPlan& plan,
                             const Convention& c, uint32_t abilities) {
  const bool is_array = context.profile.entry == Entry::kArray;
  const Value bits = is_array ? PlaceResult(context.abi.c, {8}) : Value();
  std::deque<Ending> endings;
  endings.emplace_back(bench, context, plan.frame,
                       ResultRoute{.block_size = 8, .convention = &c, .callers = bits}, 0);
  if (plan.frame.is_critical()) return endings;
  endings.emplace_back(bench, context, plan.frame, ResultRoute{.convention = &c, .callers = bits},
                       kReturnsVoid);
  if ((abilities & kReferenceResults) == 0) return endings;
  const int word = context.abi.word();
  ResultRoute reference{.scalar = CScalar::kReference,
                        .native = PlaceResult(c, {word}),
                        .convention = &c,
                        .callers = bits,
                        .widens = is_array || word == 8};
  if (!is_array || context.layout.array_result_in_slots) {
    reference.callers = Value::Address(reference.address = plan.generic.given_address, word);
    reference.widens = word == 8 && (!is_array || context.layout.array_slot_size == 8);
  }
  endings.emplace_back(bench, context, plan.frame, reference, kReturnsReference);
  return endings;
}

void EmitEndings(MacroAssembler& masm, GenericHead& head, std::deque<Ending>& endings,
                 Location flags) {
  const auto dispatch = [&](const Label Ending::*label) {
    for (const Ending& ending : endings) {
      if (ending.flag != 0) masm.JumpIfAnyBit(flags, 4, ending.flag, ending.*label);
    }
  };
  head.KeepResultRegisters();
  dispatch(&Ending::start);
  head.MoveResult();
  for (Ending& ending : endings) {
    ending.tail.ShareLastExit(endings.front().tail);
    masm.Bind(ending.start);
    ending.tail.EmitFastPath();
    ending.tail.RemoveFrame();
  }
  masm.BeginSlowPaths();
  head.EmitSlowCalls();
  if (masm.IsUsed(head.abandon())) {
    masm.Bind(head.abandon());
    head.KeepResultRegisters();
    dispatch(&Ending::abandon);
    masm.Jump(endings.front().abandon);
  }
  for (Ending& ending : endings) {
    ending.tail.EmitRarePaths();
    ending.tail.SlowReturn();
  }
  endings.front().tail.EmitLastExit();
}

}  // namespace

GenericAttempt EmitGenericDowncall(Workbench& bench, const StubContext& context,
                                   const GenericRequest& request, int borrowed) {
  // The entry's own registers do not depend on the shape, but for a result.
  const Shape any = *Shape::Of({CScalar::kI32}, request.modifiers);
  CallSides sides = LayOutStub(context, any);
  const RegisterSet pinned = {context.abi.thread, GenericFrame::ChooseBase(context)};
  RegisterSet changed = context.abi.ChangedBy(request.modifiers.convention) | pinned;
  if (context.policy().spill_preserved && !any.is_critical())
    changed = changed | sides.runtime.preserved.core();
  const auto saved =
      SavedRegisters::Choose(context, sides.runtime.preserved, changed, pinned, borrowed);
  if (!saved) return std::nullopt;

  MacroAssembler& masm = *bench.masm;
  const GenericPlan plan(context, request, sides, *saved);
  GenericHead head(bench, context, plan, sides, request);
  std::deque<Ending> endings =
      EndingsOf(bench, context, plan, *sides.native.convention, request.abilities);
  head.EmitCall();
  EmitEndings(masm, head, endings, plan.generic.flags);
  if (!masm.Finish()) return nullptr;
  CallFrame mapped = plan.fixed;
  mapped.result.scalar = CScalar::kI64;
  masm.Collect().frame = MapFrame(context, mapped);
  return &masm.Collect();
}

}  // namespace gangway
