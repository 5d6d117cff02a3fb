#include "frame_assembler.h"

#include "values/runtime_calls.h"

namespace gangway {

void FrameAssembler::CallRuntime(LayoutField function, ResultState result,
                                 Location first_argument) {
  const RegisterSet others = Registers(RuntimeArgument(1)) | Registers(RuntimeArgument(2));
  Keep(others);
  if (first_argument.is_none()) {
    jni_.CopyThread(RuntimeArgument(0));
  } else {
    masm_.Copy(RuntimeArgument(0), first_argument, word_);
  }
  Keep(Registers(RuntimeArgument(0)) | others);
  masm_.Call(Reach(jni_, function));
  masm_.RecordSafepoint(result);
  Keep({});
}

Location FrameAssembler::RuntimeArgument(int index) const {
  return gangway::RuntimeArgument(context_.abi, frame_.size, index);
}

// Always from its slot, as the collector may have moved it.
void FrameAssembler::LoadObject(Register to) {
  const int size = context_.layout.reference_size;
  if (slots_.object.is_none()) return jni_.LoadField(to, LayoutField::kDeclaringClass, size);
  masm_.Copy(Location::In(to), slots_.object, size);
}

// The object is never null, so its handle needs no test.
void FrameAssembler::PassObjectHandle(Location to) {
  if (!slots_.object.is_none()) return masm_.CopyAddress(to, slots_.object);
  jni_.CopyAddress(to, context_.layout.Find(LayoutField::kDeclaringClass));
}

}  // namespace gangway
