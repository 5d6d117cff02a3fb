#include "memory_plan.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace gangway::bench {
namespace {

constexpr int64_t kRecordAlignment = 64;

std::shared_ptr<void> MapZeros(uint64_t size, bool is_low) {
  constexpr uint64_t kLowEnd = uint64_t{1} << 31;  // RISC-V extends the sign of a 32-bit constant.
  constexpr uint64_t kStep = 1 << 20;
  for (uint64_t hint = 0x20000000; hint + size <= kLowEnd; hint += kStep) {
    void* const pages =
        mmap(is_low ? reinterpret_cast<void*>(hint) : nullptr, size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) break;
    std::shared_ptr<void> owned(pages, [size](void* start) { munmap(start, size); });
    if (!is_low || reinterpret_cast<uintptr_t>(pages) + size <= kLowEnd) return owned;
  }
  throw std::runtime_error("there is no room for its records");
}

}  // namespace

Spot MemoryPlan::NewRecord() {
  records_.emplace_back();
  return {records_.size() - 1};
}

Spot MemoryPlan::Follow(Spot spot, const std::string& user) {
  if (!pointers_.contains(spot)) Point(spot, sizeof(void*), NewRecord(), user);
  for (const Cell& cell : cells_) {
    if (cell.spot != spot || cell.size == sizeof(void*)) continue;
    throw std::runtime_error(user + " loads a whole pointer from " + cell.user +
                             ", which is narrow");
  }
  return pointers_.at(spot);
}

void MemoryPlan::Point(Spot spot, int size, Spot to, const std::string& user) {
  Add({spot, size, user, true});
  pointers_[spot] = to;
}

void MemoryPlan::Hold(Spot spot, uintptr_t value, const std::string& user) {
  Add({spot, sizeof value, user, true, value});
}

void MemoryPlan::Start(Spot spot, int size, uint32_t value, const std::string& user) {
  Add({spot, size, user, false, value});
}

// In front, so that its zero replaces no starting value.
void MemoryPlan::Write(Spot spot, int size, const std::string& user) {
  Add({spot, size, user});
  std::rotate(cells_.begin(), cells_.end() - 1, cells_.end());
}

void MemoryPlan::Read(Spot spot, int size) {
  Record& record = records_[spot.record];
  record.lowest = std::min(record.lowest, spot.offset);
  record.end = std::max(record.end, spot.offset + size);
}

void MemoryPlan::Add(const Cell& cell) {
  for (const Cell& other : cells_) {
    const bool overlaps =
        other.spot < cell.spot.Plus(cell.size) && cell.spot < other.spot.Plus(other.size);
    if (!overlaps || !(cell.is_fixed || other.is_fixed)) continue;
    const auto [pointer, rival] =
        other.is_fixed ? std::pair(&other, &cell) : std::pair(&cell, &other);
    throw std::runtime_error(pointer->user + " needs a pointer to stay where " + rival->user +
                             " has another value");
  }
  Read(cell.spot, cell.size);
  cells_.push_back(cell);
}

void MemoryPlan::Make(bool is_low) {
  uint64_t size = 0;
  for (Record& record : records_) {
    record.lowest &= -kRecordAlignment;
    record.address = size - record.lowest;
    size += (record.end - record.lowest + kRecordAlignment - 1) & -kRecordAlignment;
  }
  pages_ = MapZeros(size, is_low);
  for (Record& record : records_) record.address += reinterpret_cast<uintptr_t>(pages_.get());
  for (const Cell& cell : cells_) {
    const auto pointer = pointers_.find(cell.spot);
    const uint64_t value = pointer == pointers_.end() ? cell.value : AddressOf(pointer->second);
    std::memcpy(reinterpret_cast<void*>(AddressOf(cell.spot)), &value, cell.size);
  }
}

}  // namespace gangway::bench
