#include "result_mover.h"

#include "scalars.h"
#include "values/blocks.h"

namespace gangway {
namespace {

// Of the types that fill 32 bits. A smaller one has become an int.
bool IsUnsigned(const CType& type) {
  return !IsSigned(type) && !type.is_reference() && RowOf(type.scalar()).size >= ScalarRow::k4;
}

}  // namespace

bool ResultMover::IsNarrowInteger() const {
  const Scalar scalar = Scalar::Of(result_.scalar, masm_.target(), 0);
  return scalar.size > 0 && scalar.size <= 4 && !scalar.is_float;
}

// Once it is normalized, a small integer is an int.
Scalar ResultMover::ResultScalar(bool decoded) const {
  const int reference_size = decoded ? context_.layout.reference_size : word_;
  const Scalar scalar = Scalar::Of(result_.scalar, masm_.target(), reference_size);
  return scalar.extension == Extension::kNone ? scalar : Scalar{4};
}

// The stores to the thread then follow each other, and x86 commits two to one line in a cycle.
bool ResultMover::StoresResultLast() const {
  return result_.block_size && !frame_.is_critical() && !frame_.parks_result &&
         !result_.native.is_address() && result_.callers.is_in_memory();
}

Value ResultMover::CallersResult() const {
  if (!result_.callers.is_address()) return result_.callers;
  const Location bytes = Location::Through(result_.address);
  return result_.block_size ? Value::Block(bytes, 0)
                            : PlaceInMemory(masm_.target(), bytes, ResultScalar(true));
}

Value ResultMover::ResultInSlot(bool decoded) const {
  return PlaceInMemory(masm_.target(), slots_.result, ResultScalar(decoded));
}

Value ResultMover::NativeResult(bool decoded) const {
  Value value = PlaceResult(*result_.convention, ResultScalar(decoded));
  if (result_.native.front().is_widened) value.bindings()[0].is_widened = true;
  return value;
}

ResultState ResultMover::RawResultState() const {
  if (result_.is_void()) return ResultState::kNone;
  if (!result_.is_reference()) return ResultState::kPrimitive;
  return context_.passes_raw() ? ResultState::kReference : ResultState::kHandle;
}

void ResultMover::KeepNativeResult() {
  Keep(result_.native.is_address() ? RegisterSet() : Registers(result_.native));
}

// A native may leave anything above a small result, and any byte but 0 is true.
void ResultMover::NormalizeResult() {
  masm_.BeginPhase("normalize result");
  if (const Binding& binding = result_.native.front(); binding.extension != Extension::kNone) {
    const bool is_boolean = result_.scalar == CScalar::kBool;
    masm_.Copy({binding.location, binding.location, static_cast<uint8_t>(binding.size), 4,
                is_boolean ? Extension::kBoolean : binding.extension});
  }
  if (result_.is_reference() && context_.layout.raw_tag_mask != 0) {
    masm_.ClearLowBits(result_.native.location().reg, context_.layout.raw_tag_mask);
  }
  if (frame_.parks_result) ParkResult();
}

void ResultMover::ParkResult() {
  Keep({});
  if (!result_.block_size) {
    masm_.Copy(ResultInSlot(false), NativeResult(false));
  } else if (!result_.native.is_address()) {
    moves_.clear();
    AppendBlockStores(slots_.result, result_.native, true, moves_);
    masm_.Moves(moves_);
  }
}

void ResultMover::UnparkResult() {
  if (!result_.block_size) {
    masm_.Copy(NativeResult(false), ResultInSlot(false));
  } else if (!result_.native.is_address()) {
    moves_.clear();
    AppendBlockLoads(result_.native, slots_.result, true, moves_);
    masm_.Moves(moves_);
  }
  KeepNativeResult();
}

void ResultMover::ConvertResult(bool from_slot) {
  if (StoresResultLast()) return from_slot ? UnparkResult() : KeepNativeResult();
  if (result_.block_size) return ConvertBlock(from_slot);
  ConvertScalar(from_slot ? ResultInSlot(true) : NativeResult(true));
}

void ResultMover::StoreResult() {
  if (!StoresResultLast()) return;
  masm_.BeginPhase("store result");
  ConvertBlock(false);
}

// A 4-byte load clears the rest of its register, so only an integer needs more than a copy.
void ResultMover::ConvertScalar(const Value& from) {
  const Value to = CallersResult();
  if (from.empty()) return ReturnZero();
  Keep({});
  const bool is_narrow = from.bindings().size() == 1 && from.front().size == 4;
  const bool is_integer = IsNarrowInteger();
  const bool is_signed = is_integer && !IsUnsigned(result_.scalar);
  const Location low = from.location();
  if (to.empty()) {
    // The caller discards it.
  } else if (!is_narrow || to.front().is_widened) {
    masm_.Copy(to, from);
  } else if (!result_.widens || (word_ == 8 && !is_integer)) {
    masm_.Copy(to.location(), low, 4);
  } else if (word_ == 8) {
    masm_.Copy({to.location(), low, 4, 8, is_signed ? Extension::kSign : Extension::kZero});
  } else {
    const Location high = to.bindings()[1].location;
    masm_.Moves(std::array{Move::Copy(to.location(), low, 4),
                           is_signed ? Move{high, low, 4, 4, Extension::kSignBits}
                                     : Move::Copy(high, Location::Constant(0), 4)});
  }
  Keep(Registers(to));
}

// Unless the plan parks it, a block in registers is where the caller wants it or can be stored.
void ResultMover::ConvertBlock(bool from_slot) {
  const Value to = CallersResult();
  Keep({});
  if (HasMovedResult() &&
      generic::CopiesResultOut(context_.profile.entry == Entry::kArray,
                               context_.layout.array_result_in_slots, frame_.is_critical())) {
    frame_.generic->StoreResult(masm_, slots_.result);
  }
  moves_.clear();
  if (!to.is_in_memory()) {
    if (from_slot) AppendBlockLoads(to, slots_.result, true, moves_);
  } else if (result_.native.is_address()) {
    // The native has stored it.
  } else if (from_slot) {
    masm_.CopyBytes(to.location(), slots_.result, *result_.block_size);
  } else {
    AppendBlockStores(to.location(), result_.native, false, moves_);
  }
  masm_.Moves(moves_);
  Keep(Registers(to));
}

void ResultMover::ReturnCResult() {
  const bool is_x87 = result_.native.location().is_x87();
  if (is_x87) ParkResult();
  if (result_.is_reference() && context_.abi.c.widens_integers) {
    const Location result = result_.native.location();
    masm_.Copy(jni_.ReferenceMove(result, result));
  }
  ConvertResult(is_x87);
}

// The entries that have a result of their own, though the native's went to memory.
void ResultMover::ReturnBesideStoredResult() {
  const Convention& c = context_.abi.c;
  if (!result_.callers.is_address()) return;
  if (result_.is_to_c && c.result_address_use != ResultAddressUse::kForgets) {
    masm_.Copy(Location::In(c.core_results[0]), result_.address, word_);
  } else if (context_.profile.entry == Entry::kArray) {
    masm_.Copy(PlaceResult(c, {8}), PlaceInMemory(masm_.target(), Location::Constant(0), {8}));
  }
  Keep({c.core_results[0], c.core_results[1]});
}

void ResultMover::ZeroResultSlot() {
  if (HasMovedResult()) return frame_.generic->ZeroResult(masm_);
  if (result_.block_size) {
    return masm_.CopyBytes(frame_.ResultBytes(), Location::Constant(0), *result_.block_size);
  }
  if (result_.is_void()) return;
  for (int offset = 0; offset < 8; offset += word_) {
    masm_.StoreConstant(slots_.result.Plus(offset), 0, word_);
  }
}

void ResultMover::ReturnZero() {
  const Value to = CallersResult();
  Keep({});
  if (result_.block_size || to.location().is_float_register()) {
    ZeroResultSlot();
    return ConvertResult(true);
  }
  const bool fills_word = result_.widens && IsNarrowInteger();
  moves_.clear();
  for (const Binding& binding : to.bindings()) {
    const int size = fills_word ? word_ : std::max(binding.size, 4);
    moves_.push_back(Move::Copy(binding.location, Location::Constant(0), size));
  }
  masm_.Moves(moves_);
  Keep(Registers(to));
}

}  // namespace gangway
