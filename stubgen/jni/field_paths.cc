// Follows a profile's paths, and makes its own stores.
#include <utility>

#include "jni_macro_assembler.h"

namespace gangway {

JniMacroAssembler::Reach::Reach(JniMacroAssembler& jni, const FieldPath& path,
                                std::optional<Register> through)
    : jni_(jni), masm_(jni.masm_), through_(through), at_(jni.thread_.Plus(path.first)) {
  if (path.start != FieldPath::Start::kThread) at_ = StartBeyondThread(path);
  for (size_t i = 0; i < path.loads; ++i) {
    const Register pointer = Hold();
    masm_.Copy(Location::In(pointer), at_, masm_.word());
    at_ = Location::At(pointer, path.after_load[i]);
  }
}

Register JniMacroAssembler::Reach::Hold() {
  is_held_ = true;
  if (!through_) through_ = scratch_.emplace(masm_);
  return *through_;
}

Location JniMacroAssembler::Reach::StartBeyondThread(const FieldPath& path) {
  switch (path.start) {
    case FieldPath::Start::kMethod:
      if (jni_.method_.is_register()) return Location::At(jni_.method_.reg, path.first);
      masm_.Copy(Location::In(Hold()), jni_.method_, masm_.word());
      return Location::At(Hold(), path.first);
    case FieldPath::Start::kNumber:
      masm_.Copy(Location::In(Hold()), Location::Constant(path.first), masm_.word());
      return Location::At(Hold(), 0);
    case FieldPath::Start::kFrame: return jni_.method_slot_.Plus(path.first);
    case FieldPath::Start::kStackPointer:
      return Location::Stack(path.first - masm_.Displacement(Location::Stack(0)));
    case FieldPath::Start::kCaller: return jni_.caller_.Plus(path.first);
    case FieldPath::Start::kProgramCounter:
      masm_.LoadProgramCounter(Hold());
      return Location::At(Hold(), path.first);
    case FieldPath::Start::kThread:
    case FieldPath::Start::kNone: break;
  }
  masm_.Fail(MacroAssembler::Fault::kCannotEncode);
  return Location::Stack(0);
}

void JniMacroAssembler::CopyThread(Location to) {
  const bool in_register = thread_.kind == Location::Kind::kMemory;
  masm_.Copy(to, in_register ? Location::In(thread_.reg) : thread_.Plus(*layout_.thread.self),
             word());
}

void JniMacroAssembler::CopyAddress(Location to, const FieldPath& of) {
  if (of == FieldPath{FieldPath::Start::kThread}) return CopyThread(to);
  if (of == FieldPath{FieldPath::Start::kMethod}) return masm_.Copy(to, method_, word());
  const bool is_in_segment = of.start == FieldPath::Start::kThread && of.loads == 0 &&
                             thread_.kind != Location::Kind::kMemory;
  const bool passes_through = to.is_register() && of.loads != 0 && to != method_;
  Reach reach(*this, of, passes_through ? std::optional(to.reg) : std::nullopt);
  if (is_in_segment) {
    CopyThread(Location::In(reach.Hold()));
    reach.at_ = Location::At(reach.Hold(), of.first);
  }
  const bool is_in_method = of.start == FieldPath::Start::kMethod && of.loads == 0;
  const bool has_spare = !masm_.scratch().core().empty();
  if (!reach.is_held_ || (is_in_method && has_spare)) return masm_.CopyAddress(to, reach.at_);
  if (reach.at_.value != 0) masm_.AddressOf(reach.at_.reg, reach.at_);
  masm_.Copy(to, Location::In(reach.at_.reg), word());
}

void JniMacroAssembler::LoadField(Register to, LayoutField field, int size) {
  masm_.Copy(Location::In(to), Reach(*this, PathOf(field), to), size);
}

void JniMacroAssembler::Stores(const StubSteps& stores) {
  for (const auto& [kind, address, value] : stores) {
    const bool is_number = value.start == FieldPath::Start::kNumber && value.loads == 0;
    const Reach to(*this, address);
    if (kind == StubStep::Kind::kStore32) {
      masm_.StoreConstant(to, static_cast<uint32_t>(value.first), 4);
    } else if (is_number && value.first >= 0 && std::in_range<int32_t>(value.first)) {
      masm_.StoreConstant(to, static_cast<uint32_t>(value.first), word());
    } else {
      CopyAddress(to, value);
    }
  }
}

}  // namespace gangway
