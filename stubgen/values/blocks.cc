#include "blocks.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gangway {
namespace {

bool IsInRegister(const Binding& binding) { return !binding.location.is_memory(); }

// Where a value from C has the bytes of `wanted`, if they are in one place.
Location SourceOf(const Value& from, const Binding& wanted) {
  for (const Binding& have : from.bindings()) {
    if (have.location.is_memory()) {
      return wanted.offset < have.offset ? Location()
                                         : have.location.Plus(wanted.offset - have.offset);
    }
    if (have.offset == wanted.offset) return have.size == wanted.size ? have.location : Location();
  }
  return {};
}

bool IsHalfFloat(const Binding& binding) {
  return binding.size == 2 && binding.location.is_float_register();
}

// The alignment of a staged copy, where a frame's own is not enough. Otherwise 0.
int32_t ExtraAlignment(const BlockTransfer& transfer, Target target) {
  const auto wanted = static_cast<int32_t>(transfer.type->AlignmentOn(target));
  return transfer.to.is_address() && wanted > AbiOf(target).stack_alignment ? wanted : 0;
}

}  // namespace

int PaddedSize(const Binding& binding) {
  if (binding.location.is_x87() || IsHalfFloat(binding)) return binding.size;
  return static_cast<int>(std::bit_ceil<uint32_t>(std::max(binding.size, 4)));
}

// 32-bit ARM can load a float, or a pair, only from a whole word.
bool CanAccessExactly(const CType& type, const Value& value, Target target) {
  const bool is_one_core = value.bindings().size() == 1 && !value.location().is_float_register();
  return std::ranges::all_of(value.bindings(), [&](const Binding& binding) {
    if (!IsInRegister(binding) || IsHalfFloat(binding)) return true;
    return std::has_single_bit<uint32_t>(binding.size) &&
           (is_one_core || type.AlignmentOn(target) >= 4);
  });
}

bool BlockTransfer::NeedsStaging(Target target) const {
  if (!type) return false;
  if (to.is_address()) {
    if (!is_from_c || !from.is_in_memory()) return true;
    const auto alignment = static_cast<int64_t>(type->AlignmentOn(target));
    return is_padded() &&
           (from.location().value % alignment != 0 || ExtraAlignment(*this, target) != 0);
  }
  if (!is_padded()) return !CanAccessExactly(*type, to, target);
  return std::ranges::any_of(to.bindings(), [&](const Binding& binding) {
    return IsInRegister(binding) && SourceOf(from, binding).is_none();
  });
}

// Even a value of no size has an address.
int32_t BlockTransfer::StagingSize(Target target) const {
  if (!NeedsStaging(target)) return 0;
  const int32_t size = std::max(static_cast<int32_t>(type->SizeOn(target)), 1);
  return AlignUp(size, AbiOf(target).stack_alignment) + ExtraAlignment(*this, target);
}

void BlockMover::CopyToMemory(Location staging) {
  for (BlockTransfer& transfer : transfers_) {
    if (transfer.to.empty()) continue;
    if (const int32_t room = transfer.StagingSize(masm_.target())) {
      Stage(transfer, std::exchange(staging, staging.Plus(room)));
    }
    const Binding& last = transfer.to.bindings().back();
    if (last.op == Binding::Op::kCopy) CopyPart(last.location, last.offset, transfer);
    if (last.location.is_memory()) PassFrameAddress(transfer);
  }
}

void BlockMover::Stage(BlockTransfer& transfer, Location room) {
  const int32_t alignment = ExtraAlignment(transfer, masm_.target());
  const Location copy = alignment != 0 ? Location::Through(room) : room;
  masm_.AlignBlock(copy, alignment);
  CopyPart(copy, 0, transfer);
  transfer.from = Value::Block(copy, static_cast<int>(transfer.type->SizeOn(masm_.target())));
  transfer.is_from_c = true;
}

// Copies the value from `offset` to its end, into padded memory.
void BlockMover::CopyPart(Location to, int offset, const BlockTransfer& transfer) {
  const auto size = static_cast<int>(transfer.type->SizeOn(masm_.target()));
  const Value& from = transfer.from;
  if (!transfer.is_padded()) {
    if (size - offset != 1) return masm_.CopyBytes(to, from.bytes().Plus(offset), size - offset);
    return masm_.Copy(Move::ZeroExtend(to, from.bytes().Plus(offset), 1, 4));
  }
  for (const Binding& part : from.bindings()) {
    const int first = std::max<int>(part.offset, offset);
    if (part.location.is_memory()) {
      return masm_.CopyBytes(to.Plus(first - offset), part.location.Plus(first - part.offset),
                             AlignUp(size - first, 4));
    }
    if (part.offset >= offset) masm_.Copy(to.Plus(first - offset), part.location, PaddedSize(part));
  }
}

void BlockMover::AppendRegisterMoves(std::vector<Move>& moves) const {
  for (const BlockTransfer& transfer : transfers_) {
    const Value& from = transfer.from;
    const Value& to = transfer.to;
    if (to.is_address()) {
      if (from.is_address())
        moves.push_back(Move::Copy(to.location(), from.location(), masm_.word()));
    } else if (!transfer.is_padded()) {
      AppendBlockLoads(to, from.bytes(), false, moves);
    } else {
      for (const Binding& binding : to.bindings()) {
        if (!IsInRegister(binding)) continue;
        moves.push_back(Move::Copy(binding.location, SourceOf(from, binding), PaddedSize(binding)));
      }
    }
  }
}

void BlockMover::PassFrameAddresses() {
  for (const BlockTransfer& transfer : transfers_) {
    if (transfer.to.location().is_register()) PassFrameAddress(transfer);
  }
}

void BlockMover::PassFrameAddress(const BlockTransfer& transfer) {
  if (!transfer.to.is_address() || transfer.from.is_address()) return;
  masm_.CopyAddress(transfer.to.location(), transfer.from.location());
}

// They happen in order, so where fields are packed, each overwrites the padding of the one before.
void AppendBlockStores(Location bytes, const Value& value, bool padded, std::vector<Move>& moves) {
  for (const Binding& binding : value.bindings()) {
    moves.push_back(Move::Copy(bytes.Plus(binding.offset), binding.location,
                               padded ? PaddedSize(binding) : binding.size));
  }
}

// The x87 stack's top is pushed last.
void AppendBlockLoads(const Value& value, Location bytes, bool padded, std::vector<Move>& moves) {
  const size_t first = moves.size();
  for (const Binding& binding : value.bindings()) {
    if (!IsInRegister(binding)) continue;
    const int width = PaddedSize(binding);
    moves.push_back(Move::ZeroExtend(binding.location, bytes.Plus(binding.offset),
                                     padded ? width : binding.size, width));
  }
  if (value.location().is_x87()) std::swap(moves[first], moves.back());
}

}  // namespace gangway
