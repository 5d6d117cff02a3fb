// One direction of a call's values, as the moves that a generic stub runs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "move_table.h"
#include "placement.h"

namespace gangway::generic {

inline constexpr int32_t kWordSize = sizeof(void*);

// As MoveField has it.
struct TableMove {
  uintptr_t op;
  intptr_t source;
  intptr_t offset;
  intptr_t to;
  intptr_t count;
};
static_assert(sizeof(TableMove) == kMoveWords * sizeof(void*));

struct Source {
  enum Way : uint8_t {
    kDirect,
    kThroughPointer,  // As every source of its list is.
    kThroughSlot,     // The same, in a list whose other sources are direct.
  };

  Source Plus(int bytes) const {
    return way == kDirect ? Source{at + bytes} : Source{at, way, offset + bytes};
  }

  int32_t at = 0;
  Way way = kDirect;
  int32_t offset = 0;  // From where the pointer points.
};

class MoveList {
 public:
  explicit MoveList(size_t expected) { moves_.reserve(expected); }

  void Add(Op op, Source from, int32_t to, int32_t count = 0);
  // It runs before any move that needs the result's address.
  void AimResult(Op op, Source at) { Add(op, at, INT32_MIN); }
  // Before a narrower move to the same place.
  void FillWithOnes(int32_t to);
  // Reads only these bytes, and writes no more than `room`.
  void Copy(Source from, int32_t to, int32_t size, int32_t room);
  // An integer of up to a word. If `room` is less than a word, what follows is spoilt, and written
  // again by its own move.
  void Extend(bool is_signed, int32_t size, Source from, int32_t to, int32_t room);

  std::span<const TableMove> moves() const { return moves_; }
  size_t size() const { return moves_.size() + 1; }
  // With the move that ends them.
  void WriteTo(TableMove* table) const;

 private:
  std::vector<TableMove> moves_;
  bool is_ordered_ = false;  // Some write over others, so they run from the lowest address up.
};

}  // namespace gangway::generic
