// Moves of values, addresses and blocks of memory.
#include <algorithm>
#include <bit>

#include "macro_assembler.h"

namespace gangway {

// Most moves are one instruction, which needs no resolver.
void MacroAssembler::Copy(const Move& move) {
  if (NeedsScratch(move)) return ResolveAndEmit({&move, 1});
  if (IsIdentity(move)) return;
  const RegisterSet outer_scratch = scratch_;
  scratch_ = scratch_ - RegistersOf(target(), move.to, move.width) -
             RegistersOf(target(), move.from, move.size);
  Emit(move);
  scratch_ = outer_scratch;
}

void MacroAssembler::Moves(std::span<const Move> moves) {
  if (moves.size() == 1) return Copy(moves[0]);
  if (!moves.empty()) ResolveAndEmit(moves);
}

void MacroAssembler::ResolveAndEmit(std::span<const Move> moves) {
  // Backends use Copy to build their own sequences, so this call can nest inside itself.
  const size_t first = steps_.size();
  if (!resolver_.Resolve(moves, scratch_, steps_)) Fail(Fault::kOutOfScratch);
  const RegisterSet outer_scratch = scratch_;
  for (size_t i = first, end = steps_.size(); i < end; ++i) {
    const OrderedMove step = steps_[i];
    scratch_ = step.spare;
    if (i + 1 < end && EmitPair(step, steps_[i + 1])) {
      ++i;
    } else {
      Emit(step.move);
    }
  }
  scratch_ = outer_scratch;
  steps_.resize(first);
}

bool MacroAssembler::EmitPair(const OrderedMove& first, const OrderedMove& second) {
  const Move& a = first.move;
  const Move& b = second.move;
  const bool loads = a.from.is_memory();
  auto reg = [&](const Move& move) { return loads ? move.to : move.from; };
  auto memory = [&](const Move& move) { return loads ? move.from : move.to; };
  auto is_plain = [&](const Move& move) {
    return reg(move).is_register() && memory(move).is_memory() && !memory(move).is_indirect() &&
           move.size == a.size && move.extension == Extension::kNone &&
           reg(move).reg.is_float() == reg(a).reg.is_float();
  };
  if (!is_plain(a) || !is_plain(b)) return false;
  if (loads && (a.to == b.to || RegistersOf(target(), b.from, b.size).Contains(a.to.reg))) {
    return false;
  }
  if (memory(a).Plus(a.size) == memory(b)) return AccessPair(a, b);
  return memory(b).Plus(a.size) == memory(a) && AccessPair(b, a);
}

void MacroAssembler::Emit(const Move& move) {
  if (move.size == 2 && (move.to.is_float_register() || move.from.is_float_register())) {
    EmitHalfFloat(move);
  } else if (move.size == 16 && abi_.isa().has_paired_floats) {
    for (const int half : {0, 1}) Emit(HalfOf(move, half));
  } else if (move.to.is_indirect() || move.from.is_indirect()) {
    EmitIndirect(move);
  } else if (move.to.is_memory()) {
    Store(move);
  } else if (move.from.is_memory()) {
    Load(move);
  } else {
    Transfer(move);
  }
}

// Few processors can load or store two bytes of a float register. RISC-V wants ones above them, and
// no other minds.
[[gnu::cold]] void MacroAssembler::EmitHalfFloat(const Move& move) {
  if (move.to.is_register() && move.from.is_float_register()) {
    return Transfer(Move::Copy(move.to, move.from, 4));
  }
  const Scratch bits(*this);
  if (move.to.is_memory()) {
    Transfer(Move::Copy(bits.location(), move.from, 4));
    return Emit(Move::Copy(move.to, bits.location(), 2));
  }
  Emit(Move::ZeroExtend(bits.location(), move.from, 2, 4));
  AddressOf(bits, Location::At(bits, -0x10000));
  Transfer(Move::Copy(move.to, bits.location(), 4));
}

// A core register that is being loaded can hold the pointer first.
void MacroAssembler::EmitIndirect(Move move) {
  Location& indirect = move.to.is_indirect() ? move.to : move.from;
  const bool loads_core = move.to.is_register() && !move.to.reg.is_float();
  std::optional<Scratch> held;
  const Register pointer = loads_core ? move.to.reg : held.emplace(*this);
  Emit(Move::Copy(Location::In(pointer), indirect.pointer(), word()));
  indirect = Location::At(pointer, indirect.beyond_pointer);
  Emit(move);
}

void MacroAssembler::Copy(const Value& to, const Value& from) {
  moves_.clear();
  AppendMoves(to, from, moves_);
  Moves(moves_);
}

void MacroAssembler::LoadAddress(Register to, Location of) {
  if (!of.is_indirect()) return AddressOf(to, of);
  Copy(Location::In(to), of.pointer(), word());
  if (of.beyond_pointer != 0) AddressOf(to, Location::At(to, of.beyond_pointer));
}

void MacroAssembler::CopyAddress(Location to, Location of) {
  if (to.is_register()) return LoadAddress(to.reg, of);
  if (!of.is_indirect()) return StoreAddress(to, of);
  const Scratch address(*this);
  LoadAddress(address, of);
  Copy(to, address.location(), word());
}

void MacroAssembler::CopyBytes(Location to, Location from, int32_t size) {
  int32_t done = 0;
  if (CopyLoops(size, word())) {
    const int32_t stride = 4 * word();
    done = size - size % stride;
    CopyInLoop(to, from, done, stride);
  }
  while (done < size) {
    // A last odd byte goes with the one before it, as not all of x86's registers can store a byte.
    if (size - done == 1 && done > 0) --done;
    const auto bytes = static_cast<int>(std::bit_floor<uint32_t>(std::min(size - done, word())));
    Copy(to.Plus(done), from.is_constant() ? from : from.Plus(done), bytes);
    done += bytes;
  }
}

[[gnu::cold]] void MacroAssembler::CopyInLoop(Location to, Location from, int32_t size,
                                              int32_t stride) {
  const Scratch writer(*this);
  std::optional<Scratch> reader;
  LoadAddress(writer, to);
  if (!from.is_constant()) LoadAddress(reader.emplace(*this), from);
  const Label again = NewLabel();
  Bind(again);
  for (int32_t at = 0; at < stride; at += word()) {
    Copy(Location::At(writer, at), reader ? Location::At(*reader, at) : from, word());
  }
  if (reader) AddressOf(*reader, Location::At(*reader, stride));
  AddressOf(writer, Location::At(writer, stride));
  const Scratch end(*this);
  LoadAddress(end, to.Plus(size));
  JumpIfDifferent(writer, end, again);
}

void MacroAssembler::StoreConstant(Location address, uint32_t value, int size) {
  Copy(address, value == 0 && zero_ ? Location::In(*zero_) : Location::Constant(value), size);
}

void MacroAssembler::StoreAddress(Location to, Location of) {
  const Scratch address(*this);
  AddressOf(address, of);
  Copy(to, address.location(), word());
}

}  // namespace gangway
