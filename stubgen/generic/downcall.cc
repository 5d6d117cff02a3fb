// A generic downcall is the usual recipe with another way of moving values. Its head runs the
// table's moves, and it has an ordinary tail for each of no result, a reference, and any other.
#include <deque>

#include "downcall/approach.h"
#include "downcall/tail.h"
#include "generic_stubs.h"
#include "move_runner.h"
#include "values/runtime_calls.h"

namespace gangway {
namespace {

using namespace generic;
using Scratch = MacroAssembler::Scratch;

// The frame is as a compiled stub's, with room for the most roots that a method can have.
struct DowncallPlan {
  DowncallPlan(const StubContext& context, const GenericRequest& request, const CallSides& sides,
               const SavedRegisters& saved)
      : builder(context.abi, context.linkage().PushedSize(context.abi, saved.core.size() + 1)),
        fixed(LayOut(context, request, sides, saved)),
        array(builder.Take(context.abi.word(), context.abi.word())),
        handle(builder.Take(context.abi.word(), context.abi.word())),
        bottom(builder.Take(context.abi.word(), context.abi.word())),
        generic(context, builder) {
    fixed.size = builder.SizeWith(0);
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
  DowncallPlan(const DowncallPlan&) = delete;

  CallFrame LayOut(const StubContext& context, const GenericRequest& request,
                   const CallSides& sides, const SavedRegisters& saved) {
    const int word = context.abi.word();
    const Policy& policy = context.policy();
    CallFrame made{.modifiers = request.modifiers,
                   .calls_before = true,
                   .parks_result = true,
                   .saved = saved,
                   .thread_base = sides.runtime.thread_base};
    made.modifiers.is_synchronized = (request.abilities & kMonitors) != 0;
    made.modifiers.captures_errno = (request.abilities & kErrno) != 0;
    FrameSlots& slots = made.slots;
    slots.method =
        Location::Stack(-context.linkage().PushedSize(context.abi, saved.core.size() + 1));
    if (!made.is_critical() && (request.abilities & (kStaticMethods | kInstanceMethods)) != 0) {
      builder.Take((kMaxArgumentSlots + 1) * context.layout.reference_size, 4);
    }
    slots.result = builder.Take(8, 8);
    if (!made.is_critical() && policy.local_frames == LocalFrames::kEager)
      slots.cookie = builder.Take(4, 4);
    if (made.is_normal() && policy.transition == Transition::kToken)
      slots.token = builder.Take(word, word);
    if (context.RestoresErrno(made.modifiers)) slots.kept_errno = builder.Take(2 * word, word);
    if (made.is_normal() && policy.class_root) slots.native = builder.Take(word, word);
    slots.floats = builder.TakeFloats(saved.floats, context.abi.saved_float_size);
    slots.arguments = builder.Take(
        RuntimeArgumentsSize(context.abi) -
            std::min(RuntimeArgumentsSize(context.abi), sides.native.convention->shadow_space),
        word);
    return made;
  }

  FrameBuilder builder;
  CallFrame fixed;  // As the prologue sees it.
  Location array;
  Location handle;  // Of the receiver or the class.
  Location bottom;  // The stack pointer, where a callee may pop.
  GenericFrame generic;
  CallFrame frame;
};

class GenericHead final : public Approach {
 public:
  GenericHead(Workbench& bench, const StubContext& context, const DowncallPlan& plan,
              const CallSides& sides, uint32_t abilities)
      : Approach(bench, context, plan.frame),
        plan_(plan),
        generic_(plan.generic),
        caller_(sides.runtime),
        convention_(*sides.native.convention),
        abilities_(abilities) {}

  void Emit() {
    BuildFrame();
    MoveArguments();
    if (!frame_.is_critical())
      Enter(Serves(kStaticMethods) && context_.Has(LayoutField::kReadBarrier));
    LoadRegisters();
    CallNative();
  }

  void KeepResultRegisters() { Keep(ImageAt({}).CoreResults()); }

  void MoveResult() {
    masm_.BeginPhase("move result");
    {
      const Scratch image(masm_);
      masm_.Copy(image.location(), generic_.image, word_);
      ImageAt(image).Results(RegisterImage::kStore);
    }
    Keep({});
    RunMoves(masm_, jni_, generic_, true,
             {kValueOps | kBoolean | (word_ == 4 ? kSignBits : 0U), masm_.Bottom(),
              Location::Through(generic_.result_address)});
  }

 private:
  bool Serves(uint32_t abilities) const { return (abilities_ & abilities) != 0; }
  bool PassesEnv() const {
    return !frame_.is_critical() && Serves(kStaticMethods | kInstanceMethods);
  }
  bool IsArray() const { return context_.profile.entry == Entry::kArray; }
  bool MayPop() const {
    return convention_.result_address_use == ResultAddressUse::kReturnsAndPops;
  }
  RegisterImage ImageAt(Register image) const {
    return {masm_, generic_, convention_, Location::At(image, 0)};
  }

  void BuildFrame() {
    masm_.BeginPhase("prologue");
    if (const int32_t bang = context_.layout.stack_bang) {
      masm_.LandingPad();
      Keep(Registers(caller_.thread) | Registers(caller_.method) | Registers(caller_.array) |
           Registers(caller_.result) | caller_.preserved | context_.abi.link_register());
      masm_.Copy(Location::Stack(-context_.abi.entry_frame_size() - bang),
                 Location::In(convention_.core_results[0]), word_);
    }
    masm_.BeginFunction(context_.linkage(), context_.layout.stack_bang == 0);
    const Register method = caller_.method.is_register() ? caller_.method.reg : context_.abi.method;
    masm_.Copy(Location::In(method), caller_.method, word_);
    masm_.PushFrame(method, frame_.saved.core);
    const Location given = IsArray() ? caller_.array : caller_.result.location();
    Keep(RegisterSet{method} | Registers(caller_.thread) | Registers(caller_.array) |
         Registers(given));
    masm_.GrowFrameTo(frame_.size);
    masm_.AnchorFrame(generic_.base);
    masm_.SaveFloats(
        {frame_.saved.floats, plan_.fixed.slots.floats, context_.abi.saved_float_size});
    masm_.Copy(Location::In(caller_.thread_base.reg), caller_.thread, word_);
    masm_.Copy(plan_.array, caller_.array, word_);
    masm_.Copy(generic_.given_address, given, word_);
    AimResult(given);
    if (!frame_.is_critical()) jni_.PublishFrame();
    masm_.BeginPhase("read table");
    Keep({method});
    jni_.SetMethod(Location::In(method));
    jni_.LoadField(method, LayoutField::kPrepared, word_);
    jni_.SetMethod(slots_.method);
    generic_.ReadTable(masm_, method);
    if (MayPop()) masm_.CopyAddress(plan_.bottom, masm_.Bottom());
  }

  void AimResult(Location given) {
    if (frame_.is_critical() && !IsArray())
      return masm_.Copy(generic_.result_address, given, word_);
    masm_.CopyAddress(generic_.result_address, slots_.result);
    if (IsArray()) masm_.CopyBytes(slots_.result, Location::Constant(0), 8);
  }

  void MoveArguments() {
    masm_.BeginPhase("move arguments");
    Keep({});
    uint32_t ops = kValueOps | kAreaAddress | kThread | kResultAddress;
    ops |= IsArray() ? kBytesThrough | kResultAtSource : frame_.is_critical() ? 0U : kResultAtGiven;
    if (convention_.widens_integers) ops |= kOnes;
    if (PassesEnv()) ops |= kReference;
    RunMoves(masm_, jni_, generic_, false,
             {ops, Location::Through(plan_.array), masm_.Bottom(), !IsArray(), slots_.method});
    if (PassesEnv()) Unless(kNoEnv, [this] { FindObject(); });
  }

  void FindObject() {
    const int size = context_.layout.reference_size;
    masm_.CopyAddress(plan_.handle, frame_.Root(0, size));
    if (!Serves(kStaticMethods)) return;
    Unless(kNoClass, [&] {
      if (!context_.policy().class_root) {
        return jni_.CopyAddress(plan_.handle, context_.layout.Find(LayoutField::kDeclaringClass));
      }
      const Scratch object(masm_);
      jni_.LoadField(object, LayoutField::kDeclaringClass, size);
      masm_.Copy(frame_.Root(0, size), object.location(), size);
    });
  }

  // They wait in the image, but the runtime's own stack arguments would overwrite the native's.
  void SaveArguments() override { CopyOverlapped(slots_.arguments, masm_.Bottom()); }
  void RestoreArguments() override { CopyOverlapped(masm_.Bottom(), slots_.arguments); }
  void CopyOverlapped(Location to, Location from) {
    Keep({});
    if (!slots_.arguments.is_none()) masm_.CopyBytes(to, from, RuntimeArgumentsSize(context_.abi));
  }

  void PassContext(const RegisterImage& image) {
    Classifier classifier(convention_, word_);
    const auto next = [&] {
      const Location at = classifier.PlacePointer();
      return at.is_register() ? image.PlaceOf(at.reg) : frame_.Outgoing(at);
    };
    jni_.CopyJniEnv(next());
    if (!context_.passes_raw()) return PassObjectHandle(next());
    const Scratch object(masm_);
    LoadObject(object);
    masm_.Copy(next(), object.location(), word_);
  }

  // A binder finds the method in its own register.
  void LoadRegisters() {
    masm_.BeginPhase("load registers");
    const Register method = context_.abi.method;
    const RegisterImage image = ImageAt(method);
    Keep({method});
    masm_.Copy(Location::In(method), generic_.image, word_);
    if (PassesEnv()) Unless(kNoEnv, [&] { PassContext(image); });
    image.FloatArguments(RegisterImage::kLoad);
    RegisterSet live = image.CoreArguments() | RegisterSet{method};
    Keep(live);
    image.Core(RegisterImage::kLoad, image.CoreArguments());
    masm_.Copy(Location::In(method), slots_.method, word_);
    if (const std::optional<Register> count = convention_.vector_count) {
      masm_.Copy(Location::In(*count), generic_.flags, 4);
      Keep(live | RegisterSet{*count});
    }
  }

  void CallNative() {
    masm_.BeginPhase("native call");
    jni_.SetMethod(Location::In(context_.abi.method));
    slots_.native.is_none() ? masm_.CallWithArguments(Reach(jni_, LayoutField::kNative), {})
                            : masm_.CallWithArguments(slots_.native, {});
    jni_.SetMethod(slots_.method);
    if (!MayPop()) return;
    KeepResultRegisters();
    const Scratch bottom(masm_);
    masm_.Copy(bottom.location(), plan_.bottom, word_);
    masm_.SetStackPointer(bottom);
  }

  const DowncallPlan& plan_;
  const GenericFrame& generic_;
  const RuntimeSide& caller_;
  const Convention& convention_;
  const uint32_t abilities_;
};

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
std::deque<Ending> EndingsOf(Workbench& bench, const StubContext& context, const DowncallPlan& plan,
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
  const DowncallPlan plan(context, request, sides, *saved);
  GenericHead head(bench, context, plan, sides, request.abilities);
  std::deque<Ending> endings =
      EndingsOf(bench, context, plan, *sides.native.convention, request.abilities);
  head.Emit();
  EmitEndings(masm, head, endings, plan.generic.flags);
  if (!masm.Finish()) return nullptr;
  CallFrame mapped = plan.fixed;
  mapped.result.scalar = CScalar::kI64;
  masm.Collect().frame = MapFrame(context, mapped);
  return &masm.Collect();
}

}  // namespace gangway
