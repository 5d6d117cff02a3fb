// One direction of a call's values, as the moves that a generic stub runs.
#pragma once

#include <cstdint>
#include <vector>

#include "move_table.h"
#include "placement.h"

namespace gangway::generic {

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
  MoveList() { moves_.reserve(16); }

  void Add(Op op, Source from, int32_t to, int32_t count = 0);
  // Reads only these bytes, and writes no more than `room`.
  void Copy(Source from, int32_t to, int32_t size, int32_t room);
  // An integer of up to a word, extended by its type. If `room` is less than a word, what follows
  // is spoilt, and written again by its own move.
  void Extend(const CType& type, int32_t size, Source from, int32_t to, int32_t room);
  // Some write over others, so they must run from the lowest address up.
  void KeepInOrder() { is_ordered_ = true; }

  size_t size() const { return moves_.size() + 1; }
  // With the move that ends them.
  void WriteTo(TableMove* table);

 private:
  std::vector<TableMove> moves_;
  uint32_t ops_ = 0;
  bool is_ordered_ = false;
};

}  // namespace gangway::generic
