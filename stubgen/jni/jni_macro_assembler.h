// The operations that a native call is made of, written once over a backend's primitives.
#pragma once

#include "macro_assembler.h"
#include "stub_context.h"

namespace gangway {

class JniMacroAssembler {
 public:
  using Scratch = MacroAssembler::Scratch;

  // `thread` is the thread's first byte: at a register that calls preserve, or in a segment.
  JniMacroAssembler(MacroAssembler& masm, const StubContext& context, Location thread,
                    Location method_slot = {})
      : masm_(masm),
        layout_(context.layout),
        policy_(context.policy()),
        thread_(thread),
        method_(method_slot),
        method_slot_(method_slot) {}

  // The memory at the end of a path, for a scope. If a register must hold its address, that is
  // `through` or else a scratch one.
  class Reach {
   public:
    Reach(JniMacroAssembler& jni, const FieldPath& path, std::optional<Register> through = {});
    Reach(JniMacroAssembler& jni, LayoutField field) : Reach(jni, jni.PathOf(field)) {}

    operator Location() const { return at_; }

   private:
    friend JniMacroAssembler;
    Register Hold();
    Location StartBeyondThread(const FieldPath& path);

    JniMacroAssembler& jni_;
    MacroAssembler& masm_;
    std::optional<Scratch> scratch_;
    std::optional<Register> through_;
    bool is_held_ = false;
    Location at_;
  };

  // From here on, where paths find the method's address. At first that is its slot.
  void SetMethod(Location method) { method_ = method; }

  // Where the caller's stack pointer was, if that is not a stack location.
  void SetCaller(Location caller) { caller_ = caller; }

  void CopyThread(Location to);
  void CopyJniEnv(Location to);
  void CopyAddress(Location to, const FieldPath& of);
  void LoadField(Register to, LayoutField field, int size);
  void Stores(const StubSteps& stores);

  // An operation on a field that the profile leaves out is nothing.

  // Jumps if a flag asks for the thread's attention. After a transition the load may need to
  // acquire, which the thread of a fast native never does: it has been runnable all along.
  void SuspendCheck(Label slow, bool after_transition = false);
  // The same for the runtime's own polls.
  void Polls(Label slow, bool after_transition);
  void ExceptionPoll(Label slow);
  void HookCheck(Label slow);

  // Only a failed compare-and-swap jumps.
  void TransitionToNative(Label slow);
  void TransitionToRunnable(Label slow);
  // After the suspend check, for a runtime with a state for returning.
  void FinishTransition();

  void PublishFrame();
  void RetractFrame();

  // `reference` is stored in `root`, and its handle goes to `to`. Null stays null, and so
  // does every raw reference stay itself.
  struct Handle {
    Location to;
    Location reference;
    Location root;
  };
  void CreateHandle(const Handle& handle);
  void CreateHandles(const Handle& a, const Handle& b);
  void MakeHandle(Register reference, Location root);
  // Widens a reference to a whole register.
  Move ReferenceMove(Location to, Location from) const {
    return Move::ZeroExtend(to, from, layout_.reference_size, word());
  }
  // In an array that is not null, under a profile that has these offsets.
  Location LengthOf(Register array) const {
    return Location::At(array, layout_.array_length.value_or(0));
  }
  Location ElementsOf(Register array) const {
    return Location::At(array, layout_.array_elements.value_or(0));
  }
  // Replaces a handle with its reference. A tagged handle jumps, unchanged.
  void DecodeHandle(Register handle, Label tagged, Label done);

  // Takes or frees a thin lock that nobody else wants, or else jumps.
  void MonitorEnter(Register object, Label slow);
  void MonitorExit(Register object, Label slow);

  void PushLocalFrame(Location saved_cookie);
  void PopLocalFrame(Location saved_cookie);
  void CaptureErrno();

 private:
  const FieldPath& PathOf(LayoutField field) const { return layout_.Find(field); }
  void Poll(const StubStep& poll, Label slow, bool after_transition);

  int word() const { return masm_.word(); }

  MacroAssembler& masm_;
  const Layout& layout_;
  const Policy& policy_;
  const Location thread_;
  Location method_;
  const Location method_slot_;
  Location caller_ = Location::Stack(0);
};

}  // namespace gangway
