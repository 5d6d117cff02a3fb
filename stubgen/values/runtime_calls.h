// What both recipes need in order to call the runtime while a call's arguments are in registers.
#pragma once

#include <vector>

#include "macro_assembler.h"
#include "placement.h"

namespace gangway {

// The stack that an entry point's arguments take, where the convention puts them there, or else
// its shadow space.
int32_t RuntimeArgumentsSize(const NativeAbi& abi);
// In a frame of `frame_size` bytes.
Location RuntimeArgument(const NativeAbi& abi, int32_t frame_size, int index);

// The registers that hold the parameters, and any address for the result.
RegisterSet ArgumentRegisters(const Placement& native);
int32_t SavedArgumentsSize(const Placement& native);
// Stores those registers from `slot` up, and returns the next free slot.
Location AppendArgumentSaves(const Placement& native, Location slot, std::vector<Move>& moves);
// Turns saves into restores.
void Reverse(std::vector<Move>& moves);

}  // namespace gangway
