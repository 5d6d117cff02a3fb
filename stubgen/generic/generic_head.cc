#include "generic_head.h"

#include "move_runner.h"
#include "values/runtime_calls.h"

namespace gangway {

using namespace generic;
using Scratch = MacroAssembler::Scratch;

void GenericHead::EmitCall() {
  BuildFrame();
  MoveArguments();
  if (!frame_.is_critical())
    Enter(request_.Serves(kStaticMethods) && context_.Has(LayoutField::kReadBarrier));
  LoadRegisters();
  CallNative();
}

void GenericHead::BangStack() {
  masm_.LandingPad();
  Keep(Registers(caller_.thread) | Registers(caller_.method) | Registers(caller_.array) |
       Registers(caller_.result) | caller_.preserved | context_.abi.link_register());
  masm_.Copy(Location::Stack(-context_.abi.entry_frame_size() - context_.layout.stack_bang),
             Location::In(convention_.core_results[0]), word_);
}

void GenericHead::BuildFrame() {
  masm_.BeginPhase("prologue");
  if (context_.layout.stack_bang != 0) BangStack();
  masm_.BeginFunction(context_.linkage(), context_.layout.stack_bang == 0);
  const Register method = caller_.method.is_register() ? caller_.method.reg : context_.abi.method;
  masm_.Copy(Location::In(method), caller_.method, word_);
  masm_.PushFrame(method, frame_.saved.core);
  const Location given = IsArray() ? caller_.array : caller_.result.location();
  Keep(RegisterSet{method} | Registers(caller_.thread) | Registers(caller_.array) |
       Registers(given));
  masm_.GrowFrameTo(frame_.size);
  masm_.AnchorFrame(generic_.base);
  masm_.SaveFloats({frame_.saved.floats, plan_.fixed.slots.floats, context_.abi.saved_float_size});
  masm_.Copy(Location::In(caller_.thread_base.reg), caller_.thread, word_);
  masm_.Copy(plan_.array, caller_.array, word_);
  AimResult(given);
  if (!frame_.is_critical()) jni_.PublishFrame();
  ReadTable(method);
}

void GenericHead::AimResult(Location given) {
  if (frame_.is_critical() && !IsArray()) return masm_.Copy(generic_.result_address, given, word_);
  masm_.Copy(generic_.given_address, given, word_);
  masm_.CopyAddress(generic_.result_address, slots_.result);
  if (IsArray()) masm_.CopyBytes(slots_.result, Location::Constant(0), 8);
}

void GenericHead::ReadTable(Register method) {
  masm_.BeginPhase("read table");
  Keep({method});
  jni_.SetMethod(Location::In(method));
  jni_.LoadField(method, LayoutField::kPrepared, word_);
  jni_.SetMethod(slots_.method);
  generic_.ReadTable(masm_, method);
  if (MayPop()) masm_.CopyAddress(plan_.bottom, masm_.Bottom());
}

void GenericHead::MoveArguments() {
  masm_.BeginPhase("move arguments");
  Keep({});
  uint32_t ops = kValueOps | kAreaAddress | kThread | kResultAddress;
  ops |= IsArray() ? kBytesThrough | kResultAtSource : frame_.is_critical() ? 0U : kResultAtGiven;
  if (convention_.widens_integers) ops |= kOnes;
  if (request_.PassesEnv()) ops |= kReference;
  if (request_.Serves(kArrays)) ops |= kLength | kElements;
  RunMoves(masm_, jni_, generic_, false,
           {ops, kWord | kSigned32 | kReference, Location::Through(plan_.array), masm_.Bottom(),
            !IsArray(), slots_.method});
  if (request_.PassesEnv()) Unless(kNoEnv, [this] { FindObject(); });
}

void GenericHead::FindObject() {
  const int size = context_.layout.reference_size;
  masm_.CopyAddress(plan_.handle, frame_.Root(0, size));
  if (!request_.Serves(kStaticMethods)) return;
  Unless(kNoClass, [&] {
    if (!context_.policy().class_root) {
      return jni_.CopyAddress(plan_.handle, context_.layout.Find(LayoutField::kDeclaringClass));
    }
    const Scratch object(masm_);
    jni_.LoadField(object, LayoutField::kDeclaringClass, size);
    masm_.Copy(frame_.Root(0, size), object.location(), size);
  });
}

void GenericHead::CopyOverlapped(Location to, Location from) {
  Keep({});
  if (!slots_.arguments.is_none()) masm_.CopyBytes(to, from, RuntimeArgumentsSize(context_.abi));
}

void GenericHead::PassContext(const RegisterImage& image) {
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
void GenericHead::LoadRegisters() {
  masm_.BeginPhase("load registers");
  const Register method = context_.abi.method;
  const RegisterImage image = ImageAt(method);
  Keep({method});
  masm_.Copy(Location::In(method), generic_.image, word_);
  if (request_.PassesEnv()) Unless(kNoEnv, [&] { PassContext(image); });
  image.FloatArguments(RegisterImage::kLoad);
  const RegisterSet live = image.CoreArguments() | RegisterSet{method};
  Keep(live);
  image.Core(RegisterImage::kLoad, image.CoreArguments());
  masm_.Copy(Location::In(method), slots_.method, word_);
  if (const std::optional<Register> count = convention_.vector_count) {
    masm_.Copy(Location::In(*count), generic_.flags, 4);
    Keep(live | RegisterSet{*count});
  }
}

void GenericHead::CallNative() {
  masm_.BeginPhase("native call");
  jni_.SetMethod(Location::In(context_.abi.method));
  if (slots_.native.is_none()) {
    masm_.CallWithArguments(Reach(jni_, LayoutField::kNative), {});
  } else {
    masm_.CallWithArguments(slots_.native, {});
  }
  jni_.SetMethod(slots_.method);
  if (!MayPop()) return;
  KeepResultRegisters();
  const Scratch bottom(masm_);
  masm_.Copy(bottom.location(), plan_.bottom, word_);
  masm_.SetStackPointer(bottom);
}

void GenericHead::MoveResult() {
  masm_.BeginPhase("move result");
  ImageAt({}).ShortcutOr(RegisterImage::kStore, [this] { MoveAnyResult(); });
  Keep({});
}

void GenericHead::MoveAnyResult() {
  {
    const Scratch image(masm_);
    masm_.Copy(image.location(), generic_.image, word_);
    ImageAt(image).Results(RegisterImage::kStore);
  }
  Keep({});
  const uint32_t ops = kValueOps | kBoolean | (word_ == 4 ? kSignBits : 0U);
  RunMoves(masm_, jni_, generic_, true,
           {ops, kWord, masm_.Bottom(), Location::Through(generic_.result_address)});
}

}  // namespace gangway
