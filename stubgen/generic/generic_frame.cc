#include "generic_frame.h"

#include <utility>
#include <vector>

namespace gangway {
namespace {

using namespace generic;
using Scratch = MacroAssembler::Scratch;

Location TableWord(const MacroAssembler& masm, Register table, TableField field) {
  return Location::At(table, field * masm.word());
}

// Page by page, so that it cannot jump a stack's guard. The frame's own last slots are written.
void ProbeDownTo(MacroAssembler& masm, Register bottom, Location limit) {
  constexpr int32_t kPage = 4096;
  const Label again = masm.NewLabel();
  const Label near = masm.NewLabel();
  masm.StoreAddress(limit, Location::At(bottom, kPage));
  masm.Bind(again);
  masm.JumpIfStackBelow(limit, near);
  {
    const Scratch lower(masm);
    masm.AddressOf(lower, masm.Bottom().Plus(-kPage));
    masm.SetStackPointer(lower);
  }
  masm.Copy(masm.Bottom(), Location::In(bottom), masm.word());
  masm.Jump(again);
  masm.Bind(near);
  masm.SetStackPointer(bottom);
  masm.Copy(masm.Bottom(), Location::In(bottom), masm.word());
}

}  // namespace

Register GenericFrame::ChooseBase(const StubContext& context) {
  const NativeAbi& abi = context.abi;
  if (!context.has_frame_records()) return abi.frame_pointer;
  const RegisterSet preserved =
      abi.callee_saved & (abi.other ? abi.other->callee_saved : abi.callee_saved);
  return (preserved - RegisterSet{abi.frame_pointer, abi.thread}).first();
}

GenericFrame::GenericFrame(const StubContext& context, FrameBuilder& slots)
    : base(ChooseBase(context)), caller(Location::Stack(0)) {
  for (Location* slot : {&table, &flags, &image, &result_address, &given_address, &limit}) {
    *slot = slots.Take(context.abi.word(), context.abi.word());
  }
}

Location GenericFrame::Anchored(Location slot, int32_t frame_size) const {
  return slot.is_stack() ? Location::At(base, slot.value + frame_size) : slot;
}

void GenericFrame::Anchor(int32_t frame_size) {
  for (Location* slot :
       {&caller, &table, &flags, &image, &result_address, &given_address, &limit}) {
    *slot = Anchored(*slot, frame_size);
  }
}

void GenericFrame::ReadTable(MacroAssembler& masm, Register table_register) const {
  const int word = masm.word();
  masm.Copy(table, Location::In(table_register), word);
  masm.Copy(flags, TableWord(masm, table_register, kFlags), 4);
  const Scratch bottom(masm);
  masm.AddressOf(bottom, Location::At(base, 0));
  masm.Add(bottom, TableWord(masm, table_register, kAreaGrowth));
  Unless(masm, kSmallArea, [&] {
    masm.ClearLowBits(bottom, kMaxCAlignment - 1);
    ProbeDownTo(masm, bottom, limit);
  });
  const NativeAbi& abi = masm.abi();
  if (abi.callers_alignment < abi.stack_alignment)
    masm.ClearLowBits(bottom, abi.stack_alignment - 1);
  masm.SetStackPointer(bottom);
  masm.Add(bottom, TableWord(masm, table_register, kImageOffset));
  masm.Copy(image, bottom.location(), word);
}

void GenericFrame::FindResult(MacroAssembler& masm, Register table_register) const {
  const Scratch address(masm);
  masm.CopyAddress(address.location(), masm.Bottom());
  masm.Add(address, TableWord(masm, table_register, kResultOffset));
  masm.Copy(result_address, address.location(), masm.word());
}

void GenericFrame::ZeroResult(MacroAssembler& masm) const {
  const Scratch zero(masm);  // On x86 only the first few registers can store a byte.
  const Scratch next(masm);
  const Scratch end(masm);
  const Label again = masm.NewLabel();
  const Label test = masm.NewLabel();
  masm.Copy(zero.location(), table, masm.word());
  masm.Copy(end.location(), TableWord(masm, zero, kResultSize), masm.word());
  masm.Add(end, result_address);
  masm.Copy(next.location(), result_address, masm.word());
  masm.Copy(zero.location(), Location::Constant(0), 4);
  masm.Jump(test);
  masm.Bind(again);
  masm.Copy(Location::At(next, 0), zero.location(), 1);
  masm.AddressOf(next, Location::At(next, 1));
  masm.Bind(test);
  masm.JumpIfDifferent(next, end, again);
}

void GenericFrame::StoreResult(MacroAssembler& masm, Location slot) const {
  const Location to = Location::Through(given_address);
  Unless(masm, kNoLowResultStore, [&] { masm.CopyBytes(to, slot, 4); });
  Unless(masm, kNoWholeResultStore, [&] { masm.CopyBytes(to, slot, 8); });
}

RegisterSet RegisterImage::CoreArguments() const {
  RegisterSet registers;
  for (const Register reg : convention_.core_arguments) registers.Add(reg);
  if (convention_.result_address) registers.Add(*convention_.result_address);
  return registers;
}

// A vector comes back in four of ARM's.
RegisterSet RegisterImage::CoreResults() const {
  const RegisterSet two = {convention_.core_results[0], convention_.core_results[1]};
  return masm_.abi().isa().has_paired_floats ? CoreArguments() : two;
}

void RegisterImage::Access(Way way, RegisterSet registers, int size) const {
  std::vector<Move> moves;
  for (const Register reg : registers) {
    const Location in = Location::In(reg);
    moves.push_back(way == kLoad ? Move::Copy(in, PlaceOf(reg), size)
                                 : Move::Copy(PlaceOf(reg), in, size));
  }
  masm_.Moves(moves);
}

RegisterSet RegisterImage::Whole(std::span<const Register> floats) const {
  const bool has_pairs = masm_.abi().isa().has_paired_floats;
  RegisterSet registers;
  for (const Register reg : floats) {
    if (!has_pairs || reg.number() % 2 == 0) registers.Add(reg);
  }
  return registers;
}

// A load of 16 bytes would stall after a store of 8, so that is left to the calls that need it.
void RegisterImage::FloatArguments(Way way) const {
  const RegisterSet floats = Whole(convention_.float_arguments);
  const RegisterSet vectors = floats | Whole(convention_.vector_arguments);
  const int vector_size = masm_.abi().isa().vector_register_size;
  if (vectors.empty()) return;
  frame_.Unless(masm_, kNoFloatArguments, [&] {
    Access(way, floats, 8);
    if (vector_size > 8)
      frame_.Unless(masm_, kNoWideArguments, [&] { Access(way, vectors, vector_size); });
  });
}

void RegisterImage::X87(Way way, Flag lack, int position, int size) const {
  const Location place = PlaceOf(Register::Float(position));
  const Location top = {Location::Kind::kX87};
  frame_.Unless(masm_, lack, [&] {
    way == kLoad ? masm_.Copy(top, place, size) : masm_.Copy(place, top, size);
  });
}

void RegisterImage::Results(Way way) const {
  const InstructionSet& isa = masm_.abi().isa();
  const bool has_x87 = isa.has_segments;  // Both are x86's.
  const int first = convention_.float_result_register.number();
  const int step = isa.has_paired_floats ? 2 : 1;
  const auto floats = [&](int count) {
    RegisterSet registers;
    for (int i = 0; i < count; ++i) registers.Add(Register::Float(first + i * step));
    return registers;
  };
  Core(way, CoreResults());
  frame_.Unless(masm_, kNoFloatResult, [&] { Access(way, floats(2), 8); });
  frame_.Unless(masm_, kNoWideResult, [&] {
    Access(way, floats(has_x87 ? 1 : 4 * step), isa.vector_register_size);
    if (!has_x87) return;
    if (way == kLoad) X87(way, kNoX87Pair, 1, Value::kX87Size);
    X87(way, kNoX87Single, 0, 4);
    X87(way, kNoX87Double, 0, 8);
    X87(way, kNoX87Extended, 0, Value::kX87Size);
    if (way == kStore) X87(way, kNoX87Pair, 1, Value::kX87Size);
  });
}

void RegisterImage::ShortcutOr(Way way, const std::function<void()>& move_any) const {
  const RegisterSet scratch = masm_.scratch();
  const Label done = masm_.NewLabel();
  std::vector<std::pair<Shortcut, Label>> shortcuts;
  for (const Shortcut& shortcut : kShortcuts) {
    if (!shortcut.Suits(masm_.word())) continue;
    masm_.JumpIfAnyBit(frame_.flags, 4, shortcut.flag,
                       shortcuts.emplace_back(shortcut, masm_.NewLabel()).second);
  }
  masm_.JumpIfAnyBit(frame_.flags, 4, kReturnsVoid, done);
  move_any();
  masm_.SetScratch(scratch);
  for (; !shortcuts.empty(); shortcuts.pop_back()) {
    masm_.Jump(done);
    masm_.Bind(shortcuts.back().second);
    TakeShortcut(way, shortcuts.back().first);
  }
  masm_.Bind(done);
}

void RegisterImage::TakeShortcut(Way way, const Shortcut& shortcut) const {
  const int word = masm_.word();
  const Scratch address(masm_);
  masm_.Copy(address.location(), frame_.result_address, word);
  for (int i = 0; i < shortcut.count; ++i) {
    const Location reg = Location::In(shortcut.RegisterOf(convention_, i));
    const Location place = Location::At(address, i * word);
    const Location from = way == kLoad ? place : reg;
    shortcut.op == kSigned32 ? masm_.Copy({reg, from, 4, 8, Extension::kSign})
                             : masm_.Copy(reg, from, word);
    if (way == kStore) masm_.Copy(place, reg, word);
  }
}

}  // namespace gangway
