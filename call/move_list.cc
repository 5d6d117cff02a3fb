#include "move_list.h"

#include <algorithm>

#include "scalars.h"

namespace gangway::generic {
namespace {

constexpr int32_t kWordSize = sizeof(void*);
constexpr int32_t kMostWordMoves = 4;

}  // namespace

void MoveList::Add(Op op, Source from, int32_t to, int32_t count) {
  ops_ |= op;
  moves_.push_back({op, from.at, from.offset, to, count});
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

void MoveList::Extend(const CType& type, int32_t size, Source from, int32_t to, int32_t room) {
  const bool is_signed = IsSigned(type);
  if (size == kWordSize) return Add(kWord, from, to);
  if (size == 4 && room < kWordSize) return Add(kFour, from, to);
  if (room < kWordSize) KeepInOrder();
  Add(size == 4   ? (is_signed ? kSigned32 : kUnsigned32)
      : size == 2 ? (is_signed ? kSigned16 : kUnsigned16)
                  : (is_signed ? kSigned8 : kUnsigned8),
      from, to);
}

void MoveList::WriteTo(TableMove* table) {
  if (is_ordered_) {
    std::ranges::sort(moves_, {}, [](const TableMove& move) {
      return int64_t{move.to} * 2 + (move.op != kOnes);
    });
  }
  for (uintptr_t loop = kWord; loop <= kEnd; loop <<= 1) {
    if (loop != kEnd && (is_ordered_ || (ops_ & loop) == 0)) continue;
    for (const TableMove& move : moves_) {
      if (is_ordered_ || std::min<uintptr_t>(move.op, kEnd) == loop) *table++ = move;
    }
  }
  *table = {kEnd};
}

}  // namespace gangway::generic
