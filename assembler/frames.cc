// Builds and removes frames, and records each change for the unwinder.
#include <algorithm>
#include <utility>

#include "macro_assembler.h"

namespace gangway {

void MacroAssembler::AdoptFrame(const FrameState& frame) {
  NoteStackGrowth(frame.size - frame_.size);
  NoteSigned(frame.is_signed);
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

void MacroAssembler::NoteRestored(Register reg) {
  frame_.saved.Remove(reg);
  blob_.unwind.push_back({offset(), UnwindEvent::Kind::kRestored, reg});
}

void MacroAssembler::NoteSigned(bool is_signed) {
  if (std::exchange(frame_.is_signed, is_signed) == is_signed) return;
  blob_.unwind.push_back({offset(), UnwindEvent::Kind::kReturnSigned, {}, is_signed ? 1 : 0});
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
    Copy(Location::Stack(-frame_.size), Location::In(abi_.c.core_results[0]), word());
  }
}

void MacroAssembler::RegainPopped(int32_t bytes) {
  NoteStackGrowth(-bytes);
  AdjustStack(bytes);
}

void MacroAssembler::PopFrame(bool then_return) {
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

void MacroAssembler::AccessFloats(RegisterSet floats, Location slot, bool store) {
  if (floats.empty()) return;
  const int32_t size = abi_.saved_float_size;
  moves_.clear();
  for (const Register reg : floats) {
    const Location in = Location::In(reg);
    moves_.push_back(store ? Move::Copy(slot, in, size) : Move::Copy(in, slot, size));
    slot = slot.Plus(size);
  }
  Moves(moves_);
}

void MacroAssembler::SaveFloats(RegisterSet floats, Location first_slot) {
  AccessFloats(floats, first_slot, true);
  auto position = static_cast<int32_t>(Displacement(first_slot));
  for (const Register reg : floats) {
    NoteSaved(reg, std::exchange(position, position + abi_.saved_float_size));
  }
}

void MacroAssembler::RestoreFloats(RegisterSet floats, Location first_slot) {
  AccessFloats(floats, first_slot, false);
  for (const Register reg : floats) NoteRestored(reg);
}

}  // namespace gangway
