// A method's object: its receiver, or the class of a static one.
#include "recipe.h"

namespace gangway {

// None for a class that stays in its method's own field.
Location Recipe::ObjectRoot() const {
  if (call_.has_receiver() && !plan_.home(0).is_none()) return plan_.home(0);
  return call_.has_receiver() || context_.RootsClass(call_) ? plan_.root(context_, 0) : Location();
}

void Recipe::StoreClassRoot() {
  if (!context_.RootsClass(call_)) return;
  const int size = context_.layout.reference_size;
  const MacroAssembler::Scratch object(masm_);
  masm_.LoadField(object, LayoutField::kDeclaringClass, size);
  masm_.Copy(ObjectRoot(), object.location(), size);
}

// Always from its slot, as the collector may have moved it.
void Recipe::LoadObject(Register to) {
  const int size = context_.layout.reference_size;
  if (ObjectRoot().is_none()) return masm_.LoadField(to, LayoutField::kDeclaringClass, size);
  masm_.Copy(Location::In(to), ObjectRoot(), size);
}

// The object is never null, so its handle needs no test.
void Recipe::PassObjectHandle(Location to) {
  if (!ObjectRoot().is_none()) return masm_.CopyAddress(to, ObjectRoot());
  masm_.CopyAddress(to, context_.paths[LayoutField::kDeclaringClass]);
}

void Recipe::PassObject(Location to) {
  if (!context_.passes_raw()) return PassObjectHandle(to);
  if (to.is_register()) return LoadObject(to.reg);
  const MacroAssembler::Scratch object(masm_);
  LoadObject(object);
  masm_.Copy(to, object.location(), word_);
}

}  // namespace gangway
