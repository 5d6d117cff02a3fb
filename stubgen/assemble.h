// Runs a recipe again with longer branches until they all reach.
#pragma once

#include "jni_macro_assembler.h"

namespace gangway {

// `emit` restarts the assembler and emits everything.
template <typename Emit>
MacroAssembler::Fault AssembleUntilBranchesFit(JniMacroAssembler& masm, Emit emit) {
  masm.ForgetBranches();
  MacroAssembler::Fault fault{};
  do {
    emit();
    fault = masm.Finish();
  } while (fault == MacroAssembler::Fault::kBranchTooShort);
  return fault;
}

inline Error CannotEncode(Target target) {
  return Error{"the " + std::string(Name(target)) +
                   " backend cannot encode this call: please report it with the method and profile",
               ErrorCode::kInternal};
}

}  // namespace gangway
