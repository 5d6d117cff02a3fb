// Moves blocks: values that are only bytes to a stub, such as aggregates and long doubles.
#pragma once

#include <span>
#include <vector>

#include <gangway/method.h>
#include "macro_assembler.h"

namespace gangway {

// One value's way from a caller's place to a callee's.
struct BlockTransfer {
  // Whether the value must first be copied to the frame: the callee wants a copy, or its registers
  // do not match the caller's, or loading them would read past the value's end, or it is given by
  // its address and C's stack has it misaligned.
  bool NeedsStaging(Target target) const;
  int32_t StagingSize(Target target) const;
  // Whether memory that holds it is padded to words.
  bool is_padded() const { return is_from_c && !from.is_address(); }

  const CType* type;  // Null if it is only the place for a result.
  Value from;
  Value to;
  bool is_from_c;  // Its memory is the callee's to change.
};

// What a move of its whole register takes.
int PaddedSize(const Binding& binding);

// Whether loads or stores of these registers can touch just the value's own bytes.
bool CanAccessExactly(const CType& type, const Value& value, Target target);

// The three steps around a recipe's one parallel move. `staging` has room for every StagingSize.
class BlockMover {
 public:
  explicit BlockMover(MacroAssembler& masm) : masm_(masm) {}

  void Add(const BlockTransfer& transfer) { transfers_.push_back(transfer); }
  void AddPlaceForResult(const Value& place, const Value& to) { Add({nullptr, place, to, true}); }

  // First, while the caller's registers are whole.
  void CopyToMemory(Location staging);
  void AppendRegisterMoves(std::vector<Move>& moves) const;
  // Last: the registers that take an address in the frame, which depends on no other register.
  void PassFrameAddresses();

 private:
  void Stage(BlockTransfer& transfer, Location room);
  void CopyPart(Location to, int offset, const BlockTransfer& transfer);
  void PassFrameAddress(const BlockTransfer& transfer);

  MacroAssembler& masm_;
  std::vector<BlockTransfer> transfers_;
};

// Moves between a value's registers and its bytes. If they are `padded`, as a frame's slots are,
// whole words move. Otherwise CanAccessExactly must hold.
void AppendBlockStores(Location bytes, const Value& value, bool padded, std::vector<Move>& moves);
void AppendBlockLoads(const Value& value, Location bytes, bool padded, std::vector<Move>& moves);

}  // namespace gangway
