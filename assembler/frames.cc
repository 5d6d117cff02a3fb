// Builds and removes frames, and records each change for the unwinder.
#include <algorithm>
#include <utility>

#include "macro_assembler.h"

namespace gangway {

[[gnu::cold]] void MacroAssembler::AdoptFrame(const FrameState& frame) {
  NoteStackGrowth(frame.size - frame_.size);
  NoteSigned(frame.is_signed);
  if (frame.is_anchored != frame_.is_anchored) NoteAnchored(frame.is_anchored);
  for (const Register reg : frame_.saved - frame.saved) NoteRestored(reg);
  for (const Register reg : frame.saved - frame_.saved) {
    NoteSaved(reg, save_slots_[reg.index()] + frame_.size);
  }
}

void MacroAssembler::NoteStackGrowth(int32_t bytes) {
  if (bytes == 0) return;
  frame_.size += bytes;
  blob_.unwind.push_back({offset(), UnwindEvent::Kind::kFrameSize, {}, frame_.size});
}

void MacroAssembler::NoteSaved(Register reg, int32_t above_stack_pointer) {
  frame_.saved.Add(reg);
  save_slots_[reg.index()] = above_stack_pointer - frame_.size;
  blob_.unwind.push_back({offset(), UnwindEvent::Kind::kSaved, reg, save_slots_[reg.index()]});
}

[[gnu::cold]] void MacroAssembler::NoteRestored(Register reg) {
  frame_.saved.Remove(reg);
  blob_.unwind.push_back({offset(), UnwindEvent::Kind::kRestored, reg});
}

void MacroAssembler::NoteSigned(bool is_signed) {
  if (std::exchange(frame_.is_signed, is_signed) == is_signed) return;
  blob_.unwind.push_back({offset(), UnwindEvent::Kind::kReturnSigned, {}, is_signed ? 1 : 0});
}

[[gnu::cold]] void MacroAssembler::NoteAnchored(bool is_anchored) {
  using enum UnwindEvent::Kind;
  frame_.is_anchored = is_anchored;
  UnwindEvent event = {offset(), is_anchored ? kFrameBase : kFrameSize, base_, frame_.size};
  // Where every frame has a record, unwind codes may know no base but the frame pointer.
  if (is_anchored && abi_.needs_frame_records) {
    event = {offset(), kFrameBase, abi_.frame_pointer, linkage_.PushedSize(abi_, 0)};
  }
  blob_.unwind.push_back(event);
}

[[gnu::cold]] void MacroAssembler::AnchorFrame(Register base) {
  AddressOf(base_ = base, Bottom());
  NoteAnchored(true);
}

void MacroAssembler::BeginFunction(Linkage linkage, bool is_at_entry) {
  linkage_ = linkage;
  if (linkage.signs_return) {
    SignReturnAddress();
  } else if (is_at_entry) {
    LandingPad();
  }
  NoteSigned(linkage.signs_return);
}

void MacroAssembler::PushFrame(std::optional<Register> method, RegisterSet saved) {
  if (linkage_.has_record) {
    Push(std::nullopt, linkage_.RecordRegisters(abi_));
    AddressOf(abi_.frame_pointer, Location::Stack(abi_.frame_pointer_bias - frame_.size));
  }
  Push(method, saved);
  pushed_ = saved;
  pushed_method_ = method.has_value();
  pushed_size_ = frame_.size;
}

void MacroAssembler::GrowFrameTo(int32_t size) {
  constexpr int32_t kSmallestPage = 4096;
  while (frame_.size < size) {
    AdjustStack(std::min(size - frame_.size, kSmallestPage));
    if (size < kSmallestPage) continue;
    Copy(Bottom(), Location::In(abi_.c.core_results[0]), word());
  }
}

void MacroAssembler::RegainPopped(int32_t bytes) {
  NoteStackGrowth(-bytes);
  AdjustStack(bytes);
}

void MacroAssembler::CallWithArguments(Location target, const StackArguments& arguments) {
  if (arguments.alignment > abi_.stack_alignment) return CallRealigned(target, arguments);
  Call(target);
  RecordSafepoint(ResultState::kNone);
  RegainPopped(arguments.popped);
}

// Unwind events can only say that a frame has a fixed size. So the arguments are moved down a step
// at a time, with a call for each place where they may stop.
[[gnu::cold]] void MacroAssembler::CallRealigned(Location target, const StackArguments& arguments) {
  const int32_t usual = frame_.size;
  const int32_t step = abi_.stack_alignment;
  const Label done = NewLabel();
  for (int32_t left = arguments.alignment - step;; left -= step) {
    const Label lower = NewLabel();
    if (left != 0) JumpIfStackMisaligned(arguments.alignment, lower);
    CallWithArguments(target, {.popped = arguments.popped});
    AdjustStack(usual - frame_.size);
    if (left == 0) return Bind(done);
    Jump(done);
    Bind(lower);
    AdjustStack(step);
    CopyBytes(Bottom(), Bottom().Plus(step), arguments.size);
  }
}

[[gnu::cold]] void MacroAssembler::JumpIfStackMisaligned(int32_t alignment, Label label) {
  const Scratch bottom(*this);
  AddressOf(bottom, Bottom());
  JumpIfAnyBit(bottom.location(), 4, alignment - abi_.callers_alignment, label);
}

[[gnu::cold]] void MacroAssembler::AlignBlock(Location block, int32_t alignment) {
  if (!block.is_indirect()) return;
  const Scratch address(*this);
  AddressOf(address, block.pointer().Plus(alignment));
  ClearLowBits(address, alignment - 1);
  Copy(block.pointer(), address.location(), word());
}

void MacroAssembler::PopFrame(bool then_return) {
  if (frame_.is_anchored) {
    SetStackPointer(base_);
    NoteAnchored(false);
  }
  const int32_t below = frame_.size - pushed_size_;
  if (!linkage_.has_record) return Pop(below, pushed_method_, pushed_, then_return);
  if (pushed_.empty()) {
    AdjustStack(linkage_.PushedSize(abi_, 0) - frame_.size);
  } else {
    Pop(below, pushed_method_, pushed_, false);
  }
  Pop(0, false, linkage_.RecordRegisters(abi_), then_return);
}

void MacroAssembler::RemoveFrame() {
  PopFrame(false);
  if (linkage_.signs_return) AuthenticateReturnAddress();
  NoteSigned(false);
}

void MacroAssembler::RemoveFrameAndReturn(int32_t popped) {
  if (linkage_.signs_return || popped != 0) {
    RemoveFrame();
    Return(popped);
  } else {
    PopFrame(true);
  }
  NoteUnreachable();
}

void MacroAssembler::AccessFloats(const FloatSlots& slots, bool store) {
  if (slots.registers.empty()) return;
  const int32_t size = slots.size_of_each;
  Location slot = slots.first;
  moves_.clear();
  for (const Register reg : slots.registers) {
    const Location in = Location::In(reg);
    moves_.push_back(store ? Move::Copy(slot, in, size) : Move::Copy(in, slot, size));
    slot = slot.Plus(size);
  }
  Moves(moves_);
}

void MacroAssembler::SaveFloats(const FloatSlots& slots) {
  AccessFloats(slots, true);
  auto position = static_cast<int32_t>(Displacement(slots.first));
  for (const Register reg : slots.registers) {
    NoteSaved(reg, std::exchange(position, position + slots.size_of_each));
  }
}

void MacroAssembler::RestoreFloats(const FloatSlots& slots) {
  AccessFloats(slots, false);
  for (const Register reg : slots.registers) NoteRestored(reg);
}

}  // namespace gangway
