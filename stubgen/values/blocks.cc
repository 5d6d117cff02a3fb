#include "blocks.h"

#include <algorithm>
#include <bit>

namespace gangway {
namespace {

bool IsInRegister(const Binding& binding) { return !binding.location.is_memory(); }

// What a move of its whole register takes.
int PaddedSize(const Binding& binding) {
  if (binding.location.is_x87()) return binding.size;
  return static_cast<int>(std::bit_ceil<uint32_t>(std::max(binding.size, 4)));
}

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

}  // namespace

// 32-bit ARM can load a float, or a pair, only from a whole word.
bool CanAccessExactly(const CType& type, const Value& value, Target target) {
  const bool is_one_core = value.bindings().size() == 1 && !value.location().is_float_register();
  return std::ranges::all_of(value.bindings(), [&](const Binding& binding) {
    if (!IsInRegister(binding)) return true;
    return std::has_single_bit<uint32_t>(binding.size) &&
           (is_one_core || type.AlignmentOn(target) >= 4);
  });
}

bool BlockTransfer::NeedsStaging(Target target) const {
  if (to.is_address()) return !is_from_c || !from.is_in_memory();
  if (!is_from_c) return !CanAccessExactly(*type, to, target);
  return std::ranges::any_of(to.bindings(), [&](const Binding& binding) {
    return IsInRegister(binding) && SourceOf(from, binding).is_none();
  });
}

int32_t BlockTransfer::StagingSize(Target target) const {
  if (!NeedsStaging(target)) return 0;
  return AlignUp(static_cast<int32_t>(type->SizeOn(target)), AbiOf(target).stack_alignment);
}

void BlockMover::CopyToMemory(Location staging) {
  for (BlockTransfer& transfer : transfers_) {
    if (const int32_t room = transfer.StagingSize(masm_.target())) {
      CopyPart(staging, 0, transfer);
      transfer.from =
          Value::Block(staging, static_cast<int>(transfer.type->SizeOn(masm_.target())));
      transfer.is_from_c = true;
      staging = staging.Plus(room);
    }
    const Binding& last = transfer.to.bindings().back();
    if (last.op == Binding::Op::kCopy) CopyPart(last.location, last.offset, transfer);
    if (last.location.is_memory()) PassFrameAddress(transfer);
  }
}

// Copies the value from `offset` to its end, into padded memory.
void BlockMover::CopyPart(Location to, int offset, const BlockTransfer& transfer) {
  const auto size = static_cast<int>(transfer.type->SizeOn(masm_.target()));
  const Value& from = transfer.from;
  if (!transfer.is_from_c) {
    if (size - offset > 1) return masm_.CopyBytes(to, from.bytes().Plus(offset), size - offset);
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
  for (const auto& [type, from, to, is_from_c] : transfers_) {
    if (to.is_address()) {
      if (from.is_address())
        moves.push_back(Move::Copy(to.location(), from.location(), masm_.word()));
    } else if (!is_from_c) {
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

void AppendBlockLoads(const Value& value, Location bytes, bool padded, std::vector<Move>& moves) {
  for (const Binding& binding : value.bindings()) {
    if (!IsInRegister(binding)) continue;
    const int width = PaddedSize(binding);
    moves.push_back(Move::ZeroExtend(binding.location, bytes.Plus(binding.offset),
                                     padded ? width : binding.size, width));
  }
}

}  // namespace gangway
