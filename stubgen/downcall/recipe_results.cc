// Getting the result to the caller.
#include "recipe.h"
#include "scalars.h"

namespace gangway {
namespace {

bool IsNarrowInteger(const CType& type, Target target) {
  const Scalar scalar = Scalar::Of(type, target, 0);
  return scalar.size > 0 && scalar.size <= 4 && !scalar.is_float;
}

// Of the types that fill 32 bits. A smaller one has become an int.
bool IsUnsigned(const CType& type) {
  return !IsSigned(type) && !type.is_reference() && RowOf(type.scalar()).size >= ScalarRow::k4;
}

}  // namespace

// A call may change the register that the address came in, or the array that held it.
Location Recipe::StableResultAddress() const {
  const Value& result = layout_.runtime.result;
  if (!result.is_address()) return {};
  const Location given = result.location();
  const bool lasts = given.is_stack() || given.is_constant() ||
                     (given.is_register() && !plan_.saved.usable.Contains(given.reg));
  return lasts || plan_.is_tail_call ? given : plan_.frame.result_address;
}

// Where the result is during a slow path. A native writes a large one straight to the caller's.
Location Recipe::ResultBytes() const {
  const bool skips_slot =
      layout_.native.result.is_address() && layout_.runtime.result.is_in_memory();
  return skips_slot ? CallersResult().location() : plan_.frame.result;
}

// Once it is normalized, a small integer is an int.
Scalar Recipe::ResultScalar(bool decoded) const {
  const int reference_size = decoded ? context_.layout.reference_size : word_;
  const Scalar scalar = Scalar::Of(call_.result(), masm_.target(), reference_size);
  return scalar.extension == Extension::kNone ? scalar : Scalar{4};
}

// The stores to the thread then follow each other, and x86 commits two to one line in a cycle.
bool Recipe::StoresResultLast() const {
  return GoesByAddress(call_.result()) && !call_.is_critical() && !plan_.parks_result &&
         !layout_.native.result.is_address() && layout_.runtime.result.is_in_memory();
}

Value Recipe::CallersResult() const {
  if (!layout_.runtime.result.is_address()) return layout_.runtime.result;
  const Location bytes = Location::Through(result_address_);
  return GoesByAddress(call_.result()) ? Value::Block(bytes, 0)
                                       : PlaceInMemory(masm_.target(), bytes, ResultScalar(true));
}

Value Recipe::ResultIn(Location slot, bool decoded) const {
  return PlaceInMemory(masm_.target(), slot, ResultScalar(decoded));
}

Value Recipe::NativeResult(bool decoded) const {
  Value value = PlaceResult(*layout_.native.convention, ResultScalar(decoded));
  if (layout_.native.result.front().is_widened) value.bindings()[0].is_widened = true;
  return value;
}

ResultState Recipe::RawResultState() const {
  if (call_.result().is_void()) return ResultState::kNone;
  if (!call_.result().is_reference()) return ResultState::kPrimitive;
  return context_.passes_raw() ? ResultState::kReference : ResultState::kHandle;
}

void Recipe::KeepNativeResult() {
  Keep(layout_.native.result.is_address() ? RegisterSet() : Registers(layout_.native.result));
}

void Recipe::ParkResult() {
  Keep({});
  if (!GoesByAddress(call_.result())) {
    masm_.Copy(ResultIn(plan_.frame.result, false), NativeResult(false));
  } else if (!layout_.native.result.is_address()) {
    moves_.clear();
    AppendBlockStores(plan_.frame.result, layout_.native.result, true, moves_);
    masm_.Moves(moves_);
  }
}

void Recipe::UnparkResult() {
  if (!GoesByAddress(call_.result())) {
    masm_.Copy(NativeResult(false), ResultIn(plan_.frame.result, false));
  } else if (!layout_.native.result.is_address()) {
    moves_.clear();
    AppendBlockLoads(layout_.native.result, plan_.frame.result, true, moves_);
    masm_.Moves(moves_);
  }
  KeepNativeResult();
}

void Recipe::ConvertResult(bool from_slot) {
  if (StoresResultLast()) return from_slot ? UnparkResult() : KeepNativeResult();
  if (GoesByAddress(call_.result())) return ConvertBlock(from_slot);
  ConvertScalar(from_slot ? ResultIn(plan_.frame.result, true) : NativeResult(true));
}

void Recipe::StoreResult() {
  if (!StoresResultLast()) return;
  masm_.BeginPhase("store result");
  ConvertBlock(false);
}

// A 4-byte load clears the rest of its register, so only an integer needs more than a copy.
void Recipe::ConvertScalar(const Value& from) {
  const Value to = CallersResult();
  if (from.empty()) return ReturnZero();
  Keep({});
  const bool is_narrow = from.bindings().size() == 1 && from.front().size == 4;
  const bool is_integer = IsNarrowInteger(call_.result(), masm_.target());
  const bool is_signed = is_integer && !IsUnsigned(call_.result());
  const Location low = from.location();
  if (to.empty()) {
    // The caller discards it.
  } else if (!is_narrow || to.front().is_widened) {
    masm_.Copy(to, from);
  } else if (!layout_.runtime.widens_result || (word_ == 8 && !is_integer)) {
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
void Recipe::ConvertBlock(bool from_slot) {
  const Value to = CallersResult();
  Keep({});
  moves_.clear();
  if (!to.is_in_memory()) {
    if (from_slot) AppendBlockLoads(to, plan_.frame.result, true, moves_);
  } else if (layout_.native.result.is_address()) {
    // The native has stored it.
  } else if (from_slot) {
    masm_.CopyBytes(to.location(), plan_.frame.result, ResultSize());
  } else {
    AppendBlockStores(to.location(), layout_.native.result, false, moves_);
  }
  masm_.Moves(moves_);
  Keep(Registers(to));
}

void Recipe::ReturnCResult() {
  const bool is_x87 = layout_.native.result.location().is_x87();
  if (is_x87) ParkResult();
  if (call_.result().is_reference() && context_.abi.c.widens_integers) {
    const Location result = layout_.native.result.location();
    masm_.Copy(masm_.ReferenceMove(result, result));
  }
  ConvertResult(is_x87);
}

// The entries that have a result of their own, though the native's went to memory.
void Recipe::ReturnBesideStoredResult() {
  const Convention& c = context_.abi.c;
  if (!layout_.runtime.result.is_address()) return;
  if (layout_.runtime.is_c && c.returns_result_address) {
    masm_.Copy(Location::In(c.core_results[0]), result_address_, word_);
  } else if (context_.profile.entry == Entry::kArray) {
    masm_.Copy(PlaceResult(c, {8}), PlaceInMemory(masm_.target(), Location::Constant(0), {8}));
  }
  Keep({c.core_results[0], c.core_results[1]});
}

void Recipe::ZeroResultSlot() {
  if (GoesByAddress(call_.result())) {
    return masm_.CopyBytes(ResultBytes(), Location::Constant(0), ResultSize());
  }
  if (call_.result().is_void()) return;
  for (int offset = 0; offset < 8; offset += word_) {
    masm_.StoreConstant(plan_.frame.result.Plus(offset), 0, word_);
  }
}

void Recipe::ReturnZero() {
  const Value to = CallersResult();
  Keep({});
  if (GoesByAddress(call_.result()) || to.location().is_float_register()) {
    ZeroResultSlot();
    return ConvertResult(true);
  }
  const bool fills_word =
      layout_.runtime.widens_result && IsNarrowInteger(call_.result(), masm_.target());
  moves_.clear();
  for (const Binding& binding : to.bindings()) {
    const int size = fills_word ? word_ : std::max(binding.size, 4);
    moves_.push_back(Move::Copy(binding.location, Location::Constant(0), size));
  }
  masm_.Moves(moves_);
  Keep(Registers(to));
}

// Takes the handle from the native's result register, and leaves the reference there.
void Recipe::CallDecodeHandle() {
  const Location result = layout_.native.result.location();
  Keep({});
  masm_.Copy(RuntimeArgument(1), result, word_);
  CallRuntime(LayoutField::kDecodeHandle, ResultState::kHandle);
  if (context_.layout.reference_size < word_) masm_.Copy({result, result, 4, 8, Extension::kZero});
}

}  // namespace gangway
