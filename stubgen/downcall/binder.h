#pragma once

#include <gangway/method.h>

#include "jni_macro_assembler.h"
#include "stub_context.h"

namespace gangway {

// Only the shape's modifiers matter.
void EmitBinder(JniMacroAssembler& masm, const StubContext& context, const Shape& shape);

}  // namespace gangway
