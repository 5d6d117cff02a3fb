#include "stub_table.h"

namespace gangway::jit_internal {

void StubTable::Slots::Set(uint32_t i, CodeRecord* record, uint32_t hash) {
  records_[i & mask_].store(record, std::memory_order_release);
  hashes_[i & mask_].store(hash, std::memory_order_release);
}

void StubTable::Slots::Put(CodeRecord* record, uint32_t hash) {
  uint32_t i = hash;
  while (HashAt(i) != kEmpty) ++i;
  Set(i, record, hash);
}

void StubTable::Resize(uint32_t capacity) {
  auto grown = std::make_unique<Slots>(capacity);
  for (uint32_t i = 0; !generations_.empty() && i <= slots().mask(); ++i) {
    if (slots().HashAt(i) != kEmpty) grown->Put(slots().RecordAt(i), slots().HashAt(i));
  }
  generations_.push_back(std::move(grown));
  current_.store(&slots(), std::memory_order_release);
}

void StubTable::MakeRoomForOne() {
  if (count_ >= slots().mask() / 2) Resize(2 * (slots().mask() + 1));
}

void StubTable::Insert(CodeRecord& record) {
  slots().Put(&record, record.hash);
  ++count_;
}

// Later records close the gap, so there are no tombstones to pile up.
void StubTable::RemoveAt(uint32_t gap) {
  Slots& table = slots();
  for (uint32_t i = gap + 1; table.HashAt(i) != kEmpty; ++i) {
    if (((i - table.HashAt(i)) & table.mask()) < i - gap) continue;
    table.Set(gap, table.RecordAt(i), table.HashAt(i));
    gap = i;
  }
  table.Clear(gap);
  --count_;
}

}  // namespace gangway::jit_internal
