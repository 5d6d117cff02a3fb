#include "binder.h"

#include "plan/call_layout.h"

namespace gangway {
namespace {

// Stores of every register that a native can take an argument in, below the `used` bytes.
std::vector<Move> SaveArgumentRegisters(const NativeAbi& abi, int32_t& used) {
  std::vector<Move> saves;
  auto save = [&](Register reg, int size) {
    used = RoundUp(used + size, size);
    saves.push_back(Move::Copy(Location::Stack(-used), Location::In(reg), size));
  };
  for (const Register reg : abi.c.core_arguments) save(reg, abi.word());
  for (const Register reg : abi.c.float_arguments) {
    if (!IsThumb(abi.c.target) || reg.number() % 2 == 0) save(reg, 8);
  }
  return saves;
}

// A static method is in the register that the call used. An instance method is in its frame, next
// to the receiver's root, which leaves a fragment free to call through any register.
Register FindMethod(JniMacroAssembler& masm, const StubContext& context, const Shape& shape) {
  const NativeSide native = LayOutNative(context, shape);
  if (shape.modifiers().is_static) return native.method;
  const Location method = Location::In(native.method);
  if (!native.object.is_register()) masm.Copy(method, native.object, masm.word());
  const Register handle = native.object.is_register() ? native.object.reg : native.method;
  masm.Copy(method, Location::At(handle, context.layout.reference_size), masm.word());
  return native.method;
}

}  // namespace

void EmitBinder(JniMacroAssembler& masm, const StubContext& context, const Shape& shape) {
  const NativeAbi& abi = context.abi;
  const RegisterSet link = abi.link ? RegisterSet{*abi.link} : RegisterSet();
  int32_t used = abi.entry_frame_size() + RoundUp(link.size() * abi.word(), abi.push_alignment);
  std::vector<Move> saves = SaveArgumentRegisters(abi, used);
  Classifier classifier(abi.c);
  Location argument = classifier.PlacePointer();
  const int32_t size = RoundUp(used + classifier.stack_size(), abi.stack_alignment);
  if (argument.is_stack()) argument = argument.Plus(-size);

  masm.Restart(abi.entry_frame_size(), false);
  masm.BeginPhase("save arguments");
  masm.LandingPad();
  masm.PushFrame(std::nullopt, link);
  masm.GrowFrameTo(size);
  masm.Moves(saves);

  masm.BeginPhase("resolve");
  const Register method = FindMethod(masm, context, shape);
  masm.Copy(argument, Location::In(method), abi.word());
  masm.Call(Location::At(method, *context.layout.method.resolve));
  masm.RecordSafepoint(ResultState::kNone);
  masm.Copy(Location::In(abi.method), Location::In(abi.c.core_results[0]), abi.word());

  masm.BeginPhase("restore arguments");
  for (Move& move : saves) std::swap(move.to, move.from);
  masm.Moves(saves);
  masm.RemoveFrame(false);
  masm.TailCall(Location::In(abi.method));
  masm.BeginSlowPaths();
}

}  // namespace gangway
