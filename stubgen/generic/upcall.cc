// A generic upcall moves all of C's arguments as soon as it starts. From there it is the usual
// recipe for a handler that takes none.
#include <cstddef>

#include <gangway/generic_table.h>

#include "generic_stubs.h"
#include "move_runner.h"
#include "upcall/upcall_recipe.h"

namespace gangway {
namespace {

using namespace generic;

class GenericUpcall final : public UpcallRecipe {
 public:
  GenericUpcall(MacroAssembler& masm, const StubContext& context, const UpcallPlan& plan,
                const GenericFrame& generic, const FloatSlots& floats)
      : UpcallRecipe(masm, context, plan),
        generic_(generic),
        floats_(floats),
        convention_(*sides_.native.convention),
        image_(masm, generic, convention_, Location::At(generic.base, 0)) {}

 private:
  bool IsArray() const { return context_.profile.entry == Entry::kArray; }

  void BuildFrame() override {
    constexpr int kPrepared = offsetof(gangway_generic_callback, prepared) / sizeof(void*);
    const Register callback = context_.abi.method;
    masm_.BeginPhase("prologue");
    masm_.BeginFunction(context_.linkage());
    masm_.PushFrame(std::nullopt, plan_.saved.core);
    masm_.GrowFrameTo(plan_.frame.size);
    Keep(image_.CoreArguments() | RegisterSet{callback});
    masm_.AnchorFrame(generic_.base);
    masm_.SaveFloats(floats_);
    image_.Core(RegisterImage::kStore, image_.CoreArguments());
    masm_.BeginPhase("read table");
    masm_.Copy(plan_.frame.callback, Location::In(callback), word_);
    KeepArguments();
    masm_.Copy(Location::In(callback), Location::At(callback, kPrepared * word_), word_);
    generic_.ReadTable(masm_, callback);
    generic_.FindResult(masm_, callback);
    masm_.BeginPhase("move arguments");
    Keep({});
    image_.FloatArguments(RegisterImage::kStore);
    constexpr uint32_t kOps =
        kValueOps | kSourceAddress | kAreaAddress | kResultAddress | kResultAtSource;
    const uint32_t loops = IsArray() ? kWord | kSigned32 | kFour : kSourceAddress;
    RunMoves(masm_, jni_, generic_, false,
             {kOps, loops, Location::At(generic_.base, 0), masm_.Bottom()});
    masm_.Copy(Location::In(callback), plan_.frame.callback, word_);
    KeepArguments();
  }

  void CallHandler() override {
    const RuntimeSide& handler = sides_.runtime;
    const auto pass = [&](Location to, Location from) {
      moves_.push_back(Move::Copy(Outgoing(to, plan_.frame.size), from, word_));
    };
    masm_.BeginPhase("handler call");
    moves_.clear();
    pass(handler.array, generic_.image);
    if (!IsArray()) pass(handler.result.location(), generic_.result_address);
    const Location function = AddContextMoves();
    Keep(RegistersOf(masm_.target(), function, word_));
    masm_.Moves(moves_);
    Keep(HandlersRegisters() | RegistersOf(masm_.target(), function, word_));
    masm_.CallWithArguments(function, {});
    if (IsArray()) {
      const Value bits = PlaceResult(context_.abi.c, {8});
      Keep(RegistersOf(masm_.target(), bits));
      generic_.Unless(masm_, kNoResultInBits, [&] {
        masm_.Copy(PlaceInMemory(masm_.target(), Location::Through(generic_.result_address), {8}),
                   bits);
      });
    }
    Keep({});
  }

  void ZeroResult() override {
    Keep({});
    generic_.ZeroResult(masm_);
  }

  void MoveAnyResult() {
    Keep({});
    const uint32_t ops = kValueOps | kResultAddress | (convention_.widens_integers ? kOnes : 0U);
    RunMoves(
        masm_, jni_, generic_, true,
        {ops, kWord, Location::Through(generic_.result_address), Location::At(generic_.base, 0)});
    Keep(image_.CoreResults());
    image_.Results(RegisterImage::kLoad);
  }

  void Return() override {
    masm_.BeginPhase("move result");
    Keep(image_.CoreResults());
    image_.ShortcutOr(RegisterImage::kLoad, [this] { MoveAnyResult(); });
    masm_.BeginPhase("epilogue");
    masm_.RestoreFloats(plan_.frame.floats);
    if (convention_.result_address_use == ResultAddressUse::kReturnsAndPops) {
      generic_.Unless(masm_, kNoPop, [&] { masm_.RemoveFrameAndReturn(word_); });
    }
    masm_.RemoveFrameAndReturn();
  }

  const GenericFrame& generic_;
  const FloatSlots floats_;  // As the prologue sees them.
  const Convention& convention_;
  const RegisterImage image_;
};

}  // namespace

// The image lies at the bottom of the fixed frame, so C's stack arguments are `caller_offset`
// above.
GenericAttempt EmitGenericUpcall(Workbench& bench, const StubContext& context,
                                 const GenericRequest& request, int borrowed) {
  const NativeAbi& abi = context.abi;
  const int word = abi.word();
  const CConvention convention = request.modifiers.convention;
  const Shape nothing = *Shape::Of(CSignature(), request.modifiers);
  const CallSides sides = LayOutStub(context, nothing);
  RegisterSet pinned = {GenericFrame::ChooseBase(context)};
  if (!nothing.is_critical()) pinned.Add(abi.thread);
  const RegisterSet callers = abi.PreservedBy(convention);
  const auto saved = SavedRegisters::Choose(context, callers, (callers - abi.callee_saved) | pinned,
                                            pinned | RegisterSet{abi.thread}, borrowed);
  if (!saved) return std::nullopt;

  FrameBuilder slots(abi, context.linkage().PushedSize(abi, saved->core.size()));
  const int32_t float_size = abi.SavedFloatSize(convention);
  const FloatSlots floats = {saved->floats, slots.TakeFloats(saved->floats, float_size),
                             float_size};
  UpcallPlan plan{
      sides,
      true,
      *saved,
      {.floats = floats, .callback = slots.Take(word, word), .link = slots.Take(2 * word, word)}};
  GenericFrame generic(context, slots);
  UpcallFrame& frame = plan.frame;
  frame.size = slots.SizeWith(kImageSize);
  generic.Anchor(frame.size);
  for (Location* slot : {&frame.floats.first, &frame.callback, &frame.link})
    *slot = generic.Anchored(*slot, frame.size);

  MacroAssembler& masm = *bench.masm;
  GenericUpcall(masm, context, plan, generic, floats).EmitStub();
  if (!masm.Finish()) return nullptr;
  masm.Collect().frame.caller_offset = frame.size;
  return &masm.Collect();
}

}  // namespace gangway
