// Getting the result to the caller.
#include "recipe.h"

namespace gangway {
namespace {

// Once it is normalized, a small integer is an int.
Scalar Normalized(Type type, int reference_size) {
  const Scalar scalar = Scalar::Of(type, reference_size);
  return scalar.extension == Extension::kNone ? scalar : Scalar::Of(Type::kInt, reference_size);
}

bool IsNarrowInteger(Type type) {
  const Scalar scalar = Normalized(type, 0);
  return scalar.size == 4 && !scalar.is_float;
}

}  // namespace

Value Recipe::ResultIn(Location slot, bool decoded) const {
  const int reference_size = decoded ? context_.layout.reference_size : word_;
  return PlaceInMemory(masm_.target(), slot, Normalized(layout_.result_type(), reference_size));
}

Value Recipe::NativeResult(bool decoded) const {
  const int reference_size = decoded ? context_.layout.reference_size : word_;
  return PlaceResult(context_.abi.c, Normalized(layout_.result_type(), reference_size));
}

ResultState Recipe::RawResultState() const {
  if (layout_.result_type() == Type::kVoid) return ResultState::kNone;
  return layout_.result_type() == Type::kReference ? ResultState::kHandle : ResultState::kPrimitive;
}

void Recipe::ParkResult() {
  Keep({});
  masm_.Copy(ResultIn(plan_.frame.result, false), NativeResult(false));
}

void Recipe::UnparkResult() {
  masm_.Copy(NativeResult(false), ResultIn(plan_.frame.result, false));
  Keep(Registers(layout_.native.result));
}

// A write to a 32-bit register clears its upper half, so only an integer needs more than a copy.
void Recipe::ConvertResult(const Value& from) {
  const Value& to = layout_.caller.result;
  if (from.empty()) return ReturnZero();
  Keep({});
  const bool is_narrow = from.pieces().size() == 1 && from.pieces()[0].size == 4;
  const bool is_integer = IsNarrowInteger(layout_.result_type());
  const Location low = from.location();
  if (to.empty()) {
    // The caller discards it.
  } else if (!is_narrow) {
    masm_.Copy(to, from);
  } else if (!layout_.caller.widens_result || (word_ == 8 && !is_integer)) {
    masm_.Copy(to.location(), low, 4);
  } else if (word_ == 8) {
    masm_.Copy({to.location(), low, 4, 8, Extension::kSign});
  } else {
    const Location high = to.pieces()[1].location;
    masm_.Moves(std::array{Move::Copy(to.location(), low, 4),
                           is_integer ? Move{high, low, 4, 4, Extension::kSignBits}
                                      : Move::Copy(high, Location::Constant(0), 4)});
  }
  Keep(Registers(to));
}

void Recipe::ReturnCResult() {
  if (!layout_.native.result.location().is_x87()) return ConvertResult(NativeResult(true));
  ParkResult();
  ConvertResult(ResultIn(plan_.frame.result, true));
}

void Recipe::ZeroResultSlot() {
  if (layout_.result_type() == Type::kVoid) return;
  for (int offset = 0; offset < 8; offset += word_) {
    masm_.StoreConstant(plan_.frame.result.Plus(offset), 0, word_);
  }
}

void Recipe::ReturnZero() {
  const Value& to = layout_.caller.result;
  Keep({});
  if (to.location().is_float_register()) {
    ZeroResultSlot();
    return ConvertResult(ResultIn(plan_.frame.result, true));
  }
  const bool fills_word = layout_.caller.widens_result && IsNarrowInteger(layout_.result_type());
  moves_.clear();
  for (const Piece& piece : to.pieces()) {
    const int size = fills_word ? word_ : std::max<int>(piece.size, 4);
    moves_.push_back(Move::Copy(piece.location, Location::Constant(0), size));
  }
  masm_.Moves(moves_);
  Keep(Registers(to));
}

// Takes the handle from the native's result register, and leaves the reference there.
void Recipe::CallDecodeHandle() {
  const Location result = layout_.native.result.location();
  Keep({});
  masm_.Copy(RuntimeArgument(1), result, word_);
  CallRuntime(EntryPoint::kDecodeHandle, ResultState::kHandle);
  if (context_.layout.reference_size < word_) masm_.Copy({result, result, 4, 8, Extension::kZero});
}

}  // namespace gangway
