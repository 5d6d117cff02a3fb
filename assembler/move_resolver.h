// Turns moves that happen all at once into instructions that happen in order.
#pragma once

#include <span>
#include <vector>

#include "location.h"

namespace gangway {

// Reads `size` bytes and writes `width`. Only a plain copy writes fewer than 4, or more than 8.
struct Move {
  static Move Copy(Location to, Location from, int size) {
    return {to, from, static_cast<uint8_t>(size), static_cast<uint8_t>(size)};
  }
  static Move ZeroExtend(Location to, Location from, int size, int width) {
    return {to, from, static_cast<uint8_t>(size), static_cast<uint8_t>(width),
            size < width ? Extension::kZero : Extension::kNone};
  }

  Location to;
  Location from;
  uint8_t size = 0;
  uint8_t width = 0;
  Extension extension = Extension::kNone;
};

// Of a plain copy of 8 or 16 bytes.
inline Move HalfOf(const Move& move, int half) {
  return Move::Copy(move.to.Half(half, move.size), move.from.Half(half, move.size), move.size / 2);
}

inline bool IsIdentity(const Move& move) {
  return move.to == move.from && move.extension == Extension::kNone;
}

inline bool NeedsScratch(const Move& move) {
  if (move.to.is_float_register()) return move.from.is_constant();
  if (!move.to.is_memory() || move.from.is_x87()) return false;
  return !move.from.is_register() || move.extension != Extension::kNone;
}

// Appends the moves that take a scalar from one place to another, extending it as `to` says.
void AppendMoves(const Value& to, const Value& from, std::vector<Move>& moves);

// A move that one load, store or register transfer can do: one side is a register, a store does
// not extend, and a constant goes to a core register or the x87 stack. On x86 a constant of 32 bits
// can go straight to memory too.
struct OrderedMove {
  Move move;
  RegisterSet spare;  // Registers that a backend may use to reach a far address.
};

// Its answer depends only on its arguments. It keeps its memory from one set of moves to the next.
class MoveResolver {
 public:
  explicit MoveResolver(Target target) : target_(target) {}

  // Sources may repeat, and destinations may not. A register in `scratch` is used only while it
  // holds neither a source that is still needed nor a finished result. Memory that is addressed
  // through a register must not overlap a destination. Returns false if it runs out of scratch.
  bool Resolve(std::span<const Move> moves, RegisterSet scratch, std::vector<OrderedMove>& steps);

 private:
  class Run;
  struct Pending {
    Move move;
    RegisterSet reads;
    RegisterSet writes;
  };

  const Target target_;
  std::vector<Pending> pending_;
};

}  // namespace gangway
