#include "stub_table.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <thread>
#include <utility>

#include "this_thread.h"

namespace gangway::jit_internal {

StubTable::NoSearches::NoSearches(StubTable& table) : table_(table) {
  for (Gate& gate : table_.gates_) {
    for (gate.searches |= kShut; gate.searches != kShut;) {
      // To yield would never let a searcher of a lower priority run.
      const os::NoCancellation no_cancellation;
      std::this_thread::sleep_for(std::chrono::microseconds(10));
    }
  }
}

StubTable::NoSearches::~NoSearches() {
  for (Gate& gate : table_.gates_) gate.searches &= ~kShut;
}

void StubTable::ForgetSearches() {
  for (Gate& gate : gates_) gate.searches = 0;
}

void StubTable::FitToCount() {
  const size_t size = buckets_.size();
  if (count_ < size && (count_ >= size / 8 || size == kFewestBuckets)) return;
  std::vector<Link> other(std::max(kFewestBuckets, std::bit_ceil(count_ + 1)));
  const NoSearches no_searches(*this);
  buckets_.swap(other);
  for (const Link& first : other) {
    for (CodeRecord* record = first; record;) {
      Chain(*std::exchange(record, record->next_in_bucket.load()));
    }
  }
}

void StubTable::Chain(CodeRecord& record) {
  Link& first = BucketOf(record.hash);
  record.next_in_bucket.store(first, std::memory_order_relaxed);
  first.store(&record, std::memory_order_release);
}

void StubTable::Insert(CodeRecord& record) {
  Chain(record);
  ++count_;
}

void StubTable::Remove(const NoSearches& /*proof*/, CodeRecord& record) {
  Link* link = &BucketOf(record.hash);
  while (*link != &record) link = &link->load()->next_in_bucket;
  link->store(record.next_in_bucket, std::memory_order_relaxed);
  --count_;
}

}  // namespace gangway::jit_internal
