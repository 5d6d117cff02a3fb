// A fragment is the stub's recipe with no prologue, between its guards and their fallback.
#include <gangway/generator.h>

#include "downcall/recipe.h"
#include "plan/call_sides.h"
#include "profile/call_needs.h"

namespace gangway {
namespace {

using Part = Fragment::Part;
using Scratch = MacroAssembler::Scratch;
using Symbol = Fragment::Relocation::Symbol;

class InlineCall : ResultMover {
 public:
  // `folded` has constants for the arguments that are assumed, and `plain` the caller's own.
  InlineCall(Workbench& bench, const StubContext& context, const CallFrame& frame,
             const CallSides& folded, const CallSides& plain, const CallSite& site)
      : ResultMover(bench, context, frame),
        bench_(bench),
        folded_(folded),
        plain_(plain),
        given_(plain.runtime),
        site_(site),
        assumed_(site.specialization) {}

  void Emit() {
    Head head(bench_, context_, frame_, folded_);
    Tail tail(bench_, context_, frame_, head.abandon(), ExceptionExit());
    Keep(head.CallerRegisters() | RegistersOf(masm_.target(), given_.arguments));
    GuardReceiverClass();
    GuardNative();
    for (const Specialization::Argument& argument : assumed_.arguments) GuardArgument(argument);
    head.EmitCall(assumed_.native != 0 ? std::optional(veneer_) : std::nullopt);
    tail.EmitFastPath();
    masm_.Bind(end_);
    masm_.BeginSlowPaths();
    EmitSlowPaths(head, tail);
    if (masm_.IsUsed(fallback_)) {
      masm_.Bind(fallback_);
      plain_.call.is_method() ? CallSharedStub() : CallPlainly();
    }
    EmitVeneer();
  }

  Fragment Take() {
    Fragment fragment{.target = context_.target(),
                      .native = assumed_.native,
                      .frame_size = frame_.size,
                      .clobbered = Clobbered(),
                      .method_slot = static_cast<int32_t>(slots_.method.value) + frame_.size,
                      .frame = MapFrame(context_, frame_)};
    const CodeBlob& blob = masm_.Collect();
    const uint32_t split = blob.slow_offset;
    fragment.main.assign(blob.code.begin(), blob.code.begin() + split);
    fragment.slow.assign(blob.code.begin() + split, blob.code.end());
    for (const auto& [offset, result] : blob.safepoints) {
      const bool in_main = offset <= split;
      fragment.calls.push_back(
          {in_main ? Part::kMain : Part::kSlow, {in_main ? offset : offset - split, result}});
    }
    for (const BranchSite& branch : masm_.branches()) Relocate(branch, split, fragment);
    return fragment;
  }

 private:
  std::optional<Label> ExceptionExit() const {
    return site_.has_exception_exit ? std::optional(exception_) : std::nullopt;
  }

  // Compares `size` bytes at `offset` in whatever `pointer` points to.
  void GuardField(Location pointer, int pointer_size, int32_t offset, int size, uint64_t expected,
                  Label failed) {
    const Scratch field(masm_);
    if (!pointer.is_register() || pointer_size < masm_.word()) {
      masm_.Copy(Move::ZeroExtend(field.location(), pointer, pointer_size, masm_.word()));
      pointer = field.location();
    }
    masm_.Copy(field.location(), Location::At(pointer.reg, offset), size);
    masm_.JumpIfNotEqual(field, static_cast<int64_t>(expected), size, failed);
  }

  void GuardReceiverClass() {
    const auto& guard = assumed_.receiver_class;
    if (!guard) return;
    GuardField(given_.arguments[0].location(), context_.layout.reference_size, guard->offset,
               guard->size, guard->value, dispatch_);
  }

  // Binding, unbinding and hooks all change this field, so no code ever needs patching.
  void GuardNative() {
    if (assumed_.native == 0) return;
    GuardField(given_.method, masm_.word(), *context_.layout.method.native, masm_.word(),
               assumed_.native, fallback_);
  }

  // Compares bits, so a NaN equals itself and the two zeros differ.
  void GuardArgument(const Specialization::Argument& argument) {
    Value actual = given_.arguments[argument.index];
    Value expected = folded_.runtime.arguments[argument.index];
    if (expected.bindings()[0].size > masm_.word()) {
      masm_.Copy(Value{Binding(slots_.result, 0, 8)}, actual);
      actual = Value::Pair(slots_.result.Half(0), slots_.result.Half(1));
      expected = Value::Pair(expected.location().Half(0), expected.location().Half(1));
    }
    for (size_t i = 0; i < actual.bindings().size(); ++i) {
      const Binding& binding = actual.bindings()[i];
      const auto size = static_cast<uint8_t>(binding.size);
      const auto width = std::max<uint8_t>(size, 4);
      const Scratch value(masm_);
      masm_.Copy({value.location(), binding.location, size, width, binding.extension});
      masm_.JumpIfNotEqual(value, expected.bindings()[i].location.value, width, fallback_);
    }
  }

  // Passing aggregates on to a stub would take as much code as the call itself.
  void CallPlainly() {
    Head head(bench_, context_, frame_, plain_);
    Tail tail(bench_, context_, frame_, head.abandon(), ExceptionExit());
    head.EmitCall();
    tail.EmitFastPath();
    masm_.Jump(end_);
    EmitSlowPaths(head, tail);
  }

  void CallSharedStub() {
    const RuntimeSide stub = LayOutCEntry(context_, folded_.call);
    const Location address = Location::In(context_.abi.method);
    std::vector<Move> moves = {
        Move::Copy(frame_.Outgoing(stub.method), given_.method, masm_.word()),
        Move::Copy(address, Location::Constant(static_cast<int64_t>(assumed_.shared_stub)),
                   masm_.word())};
    RegisterSet passed = RegistersOf(context_.target(), stub.method, masm_.word());
    for (size_t i = 0; i < stub.arguments.size(); ++i) {
      AppendMoves(frame_.Outgoing(stub.arguments[i]), given_.arguments[i], moves);
      passed = passed | Registers(stub.arguments[i]);
    }
    Keep({});
    masm_.Moves(moves);
    Keep(passed | RegisterSet{address.reg});
    jni_.CopyThread(frame_.Outgoing(stub.thread));
    masm_.Call(address);
    masm_.RecordSafepoint(ResultState::kNone);
    ReturnCResult();
    if (site_.has_exception_exit && !folded_.call.is_critical()) jni_.ExceptionPoll(exception_);
    masm_.Jump(end_);
  }

  // For a native beyond a direct call's reach.
  void EmitVeneer() {
    if (!masm_.IsUsed(veneer_)) return;
    masm_.Bind(veneer_);
    masm_.SetScratch({});
    masm_.TailCall(Location::At(folded_.native.method, *context_.layout.method.native));
  }

  RegisterSet Clobbered() const {
    const NativeAbi& abi = context_.abi;
    RegisterSet clobbered = frame_.saved.usable | abi.reserved;
    if (!given_.result.is_address()) clobbered = clobbered | Registers(given_.result);
    if (context_.policy().spill_preserved && !folded_.call.is_critical()) {
      clobbered = clobbered | abi.callee_saved.core();
    }
    return clobbered - RegistersOf(context_.target(), given_.thread_base, abi.word());
  }

  void Relocate(const BranchSite& branch, uint32_t split, Fragment& fragment) const {
    const bool from_main = branch.offset < split;
    auto add = [&](Symbol symbol, uint32_t addend) {
      fragment.relocations.push_back({from_main ? Part::kMain : Part::kSlow,
                                      branch.offset - (from_main ? 0 : split), branch.form, symbol,
                                      addend});
    };
    const uint32_t id = branch.label.id;
    if (id == exception_.id) return add(Symbol::kExceptionExit, 0);
    if (id == dispatch_.id) return add(Symbol::kDispatchExit, 0);
    const uint32_t position = masm_.PositionOf(branch.label).value();
    if (id == veneer_.id) return add(Symbol::kNative, position - split);
    const bool to_slow = masm_.IsInSlowPaths(branch.label);
    if (to_slow && from_main) add(Symbol::kSlow, position - split);
    if (!to_slow && !from_main) add(Symbol::kMain, position);
  }

  Workbench& bench_;
  const CallSides& folded_;
  const CallSides& plain_;
  const RuntimeSide& given_;
  const CallSite& site_;
  const Specialization& assumed_;
  const Label exception_ = masm_.NewLabel();
  const Label dispatch_ = masm_.NewLabel();
  const Label fallback_ = masm_.NewLabel();
  const Label veneer_ = masm_.NewLabel();
  const Label end_ = masm_.NewLabel();
};

// An instance method's binder asks for no register, so one that nothing overwrites will do.
bool CanCallFromMethodsPlace(const StubContext& context, const Shape& call, const CallSite& site) {
  return call.has_receiver() && context.receiver_leads_to_method() &&
         site.method.kind == Place::Kind::kRegister &&
         (context.abi.callee_saved - site.free_registers).Contains(site.method.reg);
}

}  // namespace

int32_t Generator::FragmentFrameSize(const Shape& shape) const {
  return gangway::FragmentFrameSize(*context_, context_->Describe(shape));
}

Result<Fragment> Generator::Inline(const Shape& shape, const CallSite& site) const {
  const StubContext& context = *context_;
  const Shape call = context.Describe(shape);
  if (call.is_upcall()) return Error{"an upcall cannot be inlined: C calls it"};
  if (const Status needs = CheckFragmentNeeds(context, call, site); !needs) return needs.error();
  const Result<RuntimeSide> given = LayOutSite(context, call, site, FragmentFrameSize(shape));
  if (!given) return given.error();
  CallSides plain{call, *given, LayOutNative(context, call)};
  if (CanCallFromMethodsPlace(context, call, site)) plain.native.method = site.method.reg;
  CallSides folded = plain;
  for (const auto& [index, bits] : site.specialization.arguments) {
    folded.runtime.arguments[index] = ConstantOf(context, call.arguments()[index], bits);
  }

  const SpareWorkbenches::Loan bench = context.BorrowWorkbench();
  MacroAssembler& masm = *bench->masm;
  for (int borrowed = 0;
       const auto frame = PlanFragment(context, plain, site.free_registers, borrowed); ++borrowed) {
    masm.Restart(frame->size, true);
    InlineCall fragment(*bench, context, *frame, folded, plain, site);
    fragment.Emit();
    if (masm.Finish()) return fragment.Take();
    if (masm.fault() != MacroAssembler::Fault::kOutOfScratch) return context.CannotEncode();
  }
  return Error{"the call site leaves too few registers: free one more that C functions preserve"};
}

}  // namespace gangway
