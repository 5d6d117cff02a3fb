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

void StubTable::Insert(CodeRecord& record) {
  if (++count_ > slots().mask() / 2) Resize(2 * (slots().mask() + 1));
  slots().Put(&record, record.hash);
}

// Later records close the gap, so there are no tombstones to pile up.
void StubTable::Remove(const CodeRecord& record) {
  Slots& table = slots();
  uint32_t gap = record.hash;
  while (table.RecordAt(gap) != &record) ++gap;
  for (uint32_t i = gap + 1; table.HashAt(i) != kEmpty; ++i) {
    if (((i - table.HashAt(i)) & table.mask()) < i - gap) continue;
    table.Set(gap, table.RecordAt(i), table.HashAt(i));
    gap = i;
  }
  table.Clear(gap);
  --count_;
}

std::vector<CodeRecord*> StubTable::Records() const {
  std::vector<CodeRecord*> records;
  records.reserve(count_);
  for (uint32_t i = 0; i <= slots().mask(); ++i) {
    if (slots().HashAt(i) != kEmpty) records.push_back(slots().RecordAt(i));
  }
  return records;
}

}  // namespace gangway::jit_internal
