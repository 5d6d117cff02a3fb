// Of a signature, a binder needs to know only whether it has vectors.
#include <gangway/generator.h>

#include "jni/jni_macro_assembler.h"
#include "plan/call_sides.h"
#include "plan/frame_builder.h"
#include "values/runtime_calls.h"
#include "workbench.h"

namespace gangway {
namespace {

// Stores of every register that such a native can take an argument in.
std::vector<Move> SaveArgumentRegisters(const NativeAbi& abi, const Shape& call,
                                        FrameBuilder& slots) {
  std::vector<Move> saves;
  auto save = [&](Register reg, int size) {
    saves.push_back(Move::Copy(slots.Take(size, size), Location::In(reg), size));
  };
  const Convention& c = abi.Named(call.modifiers().convention);
  const InstructionSet& isa = abi.isa();
  for (const Register reg : c.core_arguments) save(reg, abi.word());
  for (const std::optional<Register>& hidden : {c.result_address, c.vector_count}) {
    if (hidden && !call.is_method()) save(*hidden, abi.word());
  }
  const DataModel& model = abi.data_model;
  const bool long_double_is_f128 = model.long_double_size == 16 && !model.has_x87_long_double;
  const int size = call.is_method()                            ? 8
                   : call.has_vectors() || long_double_is_f128 ? isa.vector_register_size
                                                               : isa.float_register_size;
  for (const Register reg : c.float_arguments) {
    if (!isa.has_paired_floats || reg.number() % 2 == 0) save(reg, size);
  }
  for (const Register reg : c.vector_arguments) {
    if (call.has_vectors()) save(reg, size);
  }
  return saves;
}

// A C function or a static method is in the register that the call used. An instance method is in
// its frame, next to the receiver's root, which leaves a fragment free to call through any
// register.
Register FindMethod(MacroAssembler& masm, const StubContext& context, const Shape& call) {
  const NativeSide native = LayOutNative(context, call);
  if (!call.has_receiver() || !context.receiver_leads_to_method()) return native.method;
  const Location method = Location::In(native.method);
  if (!native.object.is_register()) masm.Copy(method, native.object, masm.word());
  const Register handle = native.object.is_register() ? native.object.reg : native.method;
  masm.Copy(method, Location::At(handle, context.layout.reference_size), masm.word());
  return native.method;
}

void EmitBinder(MacroAssembler& masm, const StubContext& context, const Shape& call) {
  const NativeAbi& abi = context.abi;
  const Linkage linkage = context.linkage();
  const RegisterSet saved = abi.link_register() - linkage.RecordRegisters(abi);
  FrameBuilder slots(abi, linkage.PushedSize(abi, saved.size()));
  std::vector<Move> saves = SaveArgumentRegisters(abi, call, slots);
  const int32_t size =
      slots.SizeWith(abi.c.core_arguments.empty() ? abi.word() : abi.c.shadow_space);
  const Location argument = RuntimeArgument(abi, size, 0);

  masm.Restart(abi.entry_frame_size(), false);
  masm.BeginFunction(linkage);
  masm.PushFrame(std::nullopt, saved);
  masm.GrowFrameTo(size);
  masm.Moves(saves);

  const Register method = FindMethod(masm, context, call);
  masm.Copy(argument, Location::In(method), abi.word());
  JniMacroAssembler jni(masm, context, {});
  jni.SetMethod(Location::In(method));
  masm.Call(JniMacroAssembler::Reach(jni, context.layout.Find(LayoutField::kResolve), abi.method));
  masm.RecordSafepoint(ResultState::kNone);
  masm.Copy(Location::In(abi.method), Location::In(abi.c.core_results[0]), abi.word());

  Reverse(saves);
  masm.Moves(saves);
  masm.RemoveFrame();
  masm.TailCall(Location::In(abi.method));
  masm.BeginSlowPaths();
}

}  // namespace

Result<CodeBlob> Generator::Binder(const Shape& shape) const {
  const StubContext& context = *context_;
  const Shape call = context.Describe(shape);
  if (call.is_upcall()) return Error{"an upcall has no native to bind"};
  if (const Status known = call.CheckOn(target()); !known) return known.error();
  if (!context.Has(LayoutField::kResolve)) {
    return context.Lacks("cannot bind lazily: give its method a `resolve` field");
  }
  const SpareWorkbenches::Loan bench = context.BorrowWorkbench();
  MacroAssembler& masm = *bench->masm;
  EmitBinder(masm, context, call);
  if (!masm.Finish()) return context.CannotEncode();
  return masm.Collect();
}

}  // namespace gangway
