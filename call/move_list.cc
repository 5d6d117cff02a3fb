#include "move_list.h"

#include <algorithm>

namespace gangway::generic {
namespace {

constexpr int32_t kMostWordMoves = 4;

}  // namespace

void MoveList::Add(Op op, Source from, int32_t to, int32_t count) {
  moves_.push_back({op, from.at, from.offset, to, count});
}

void MoveList::FillWithOnes(int32_t to) {
  is_ordered_ = true;
  Add(kOnes, {}, to);
}

void MoveList::Copy(Source from, int32_t to, int32_t size, int32_t room) {
  if (size == 0) return;
  if (from.way == Source::kThroughSlot) return Add(kBytesThrough, from, to, size);
  if (size > kMostWordMoves * kWordSize) return Add(kBytes, from, to, size);
  int32_t done = 0;
  for (; size - done >= kWordSize; done += kWordSize) Add(kWord, from.Plus(done), to + done);
  if (size - done == 4)
    return Add(room - done >= kWordSize ? kSigned32 : kFour, from.Plus(done), to + done);
  if (done < size) Add(kBytes, from.Plus(done), to + done, size - done);
}

void MoveList::Extend(bool is_signed, int32_t size, Source from, int32_t to, int32_t room) {
  if (size == kWordSize) return Add(kWord, from, to);
  if (size == 4 && room < kWordSize) return Add(kFour, from, to);
  if (room < kWordSize) is_ordered_ = true;
  Add(size == 4   ? (is_signed ? kSigned32 : kUnsigned32)
      : size == 2 ? (is_signed ? kSigned16 : kUnsigned16)
                  : (is_signed ? kSigned8 : kUnsigned8),
      from, to);
}

// A stable sort by insertion, as most lists are short or nearly sorted.
[[gnu::flatten]] void MoveList::WriteTo(TableMove* table) const {
  const auto rank = [this](const TableMove& move) {
    return is_ordered_ ? move.to : static_cast<intptr_t>(std::min<uintptr_t>(move.op, kEnd));
  };
  TableMove* end = table;
  for (const TableMove& move : moves_) {
    TableMove* place = end++;
    for (; place != table && rank(place[-1]) > rank(move); --place) *place = place[-1];
    *place = move;
  }
  *end = {kEnd};
}

}  // namespace gangway::generic
