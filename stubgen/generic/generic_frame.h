// What the generic stubs of both directions share. Each has a fixed frame, which a register keeps
// hold of, and below that an area whose size is in the table of moves.
#pragma once

#include <functional>

#include "macro_assembler.h"
#include "move_table.h"
#include "plan/frame_builder.h"

namespace gangway {

struct GenericFrame {
  // A register that calls preserve, and that has no other role.
  static Register ChooseBase(const StubContext& context);
  // Its own slots, in a frame that is still being laid out.
  GenericFrame(const StubContext& context, FrameBuilder& slots);
  // Once that frame has its size: gives the location that stays right as the stack pointer moves.
  Location Anchored(Location slot, int32_t frame_size) const;
  void Anchor(int32_t frame_size);

  void Unless(MacroAssembler& masm, generic::Flag lack, auto emit) const {
    const Label skip = masm.NewLabel();
    masm.JumpIfAnyBit(flags, 4, lack, skip);
    emit();
    masm.Bind(skip);
  }

  // Makes the area. `table_register` has the table's address.
  void ReadTable(MacroAssembler& masm, Register table_register) const;
  // Of an upcall, unless a move then aims it elsewhere.
  void FindResult(MacroAssembler& masm, Register table_register) const;
  void ZeroResult(MacroAssembler& masm) const;
  // From its slot, if the caller wants it in memory.
  void StoreResult(MacroAssembler& masm, Location slot) const;

  Register base;
  Location caller;  // The caller's stack pointer points here.
  Location table;
  Location flags;
  Location image;           // Its address. For an upcall, that of the handler's array.
  Location result_address;  // Where moves put a downcall's result, or find an upcall's.
  Location given_address;   // Where a downcall's caller wants the result.
  Location limit;           // Of a loop.
};

// Loads or stores the registers that a convention may use, as the flags ask.
class RegisterImage {
 public:
  enum Way : uint8_t { kLoad, kStore };

  RegisterImage(MacroAssembler& masm, const GenericFrame& frame, const Convention& convention,
                Location image)
      : masm_(masm), frame_(frame), convention_(convention), image_(image) {}

  RegisterSet CoreArguments() const;
  RegisterSet CoreResults() const;
  Location PlaceOf(Register reg) const {
    return image_.Plus(generic::ImageOffset(masm_.target(), reg));
  }

  void Core(Way way, RegisterSet registers) const { Access(way, registers, masm_.word()); }
  void FloatArguments(Way way) const;
  void Results(Way way) const;
  // Between the result's registers and its place in memory, if it is one of the commonest. The
  // scratch registers must not include those of the result.
  void ShortcutOr(Way way, const std::function<void()>& move_any) const;

 private:
  void Access(Way way, RegisterSet registers, int size) const;
  RegisterSet Whole(std::span<const Register> floats) const;
  void TakeShortcut(Way way, const generic::Shortcut& shortcut) const;
  void X87(Way way, generic::Flag lack, int position, int size) const;

  MacroAssembler& masm_;
  const GenericFrame& frame_;
  const Convention& convention_;
  const Location image_;
};

}  // namespace gangway
