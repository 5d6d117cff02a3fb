#include "space.h"

#include <cstring>
#include <iterator>
#include <utility>

#include "failures.h"

namespace gangway::host {
namespace {

constexpr size_t kQuarantine = 4 << 20;  // Poisoned bytes whose addresses are not reused.
constexpr size_t kSpareBlocks = DefaultHeapOptions().collect_after / Space::kBlockSize;
constexpr int kPoison = 0xdb;
constexpr uint32_t kPoisonWord = 0x01010101U * kPoison;

}  // namespace

std::byte* Space::Take(AllocationBuffer& buffer, size_t size) {
  if (std::byte* memory = Bump(buffer, size)) return memory;
  const size_t block_size = BlockSizeFor(size);
  std::byte* memory =
      block_size == kBlockSize && !spare_.empty() ? ReuseBlock() : NewBlock(block_size);
  if (!memory && !spare_.empty()) {
    spare_.clear();
    memory = NewBlock(block_size);
  }
  if (!memory) return nullptr;
  in_use_ += block_size;
  if (size <= kLargeObject) buffer = {memory + size, memory + block_size};
  return memory;
}

std::byte* Space::NewBlock(size_t size) {
  auto* const memory = static_cast<std::byte*>(std::calloc(size, 1));
  if (!memory) return nullptr;
  Block block = {std::unique_ptr<std::byte, Block::Free>(memory), size, epoch_};
  auto add = [&] { blocks_.emplace(reinterpret_cast<uintptr_t>(memory), std::move(block)); };
  return IfMemoryAllows(add) ? memory : nullptr;
}

std::byte* Space::ReuseBlock() {
  Block& block = blocks_.insert(spare_.extract(spare_.begin())).position->second;
  block.epoch = epoch_;
  return static_cast<std::byte*>(std::memset(block.memory.get(), 0, block.size));
}

Block* Space::BlockOf(const void* address) {
  const auto at = reinterpret_cast<uintptr_t>(address);
  const auto above = blocks_.upper_bound(at);
  if (at % alignof(Header) != 0 || above == blocks_.begin()) return nullptr;
  auto& [start, block] = *std::prev(above);
  return at - start <= block.size - sizeof(Header) ? &block : nullptr;
}

void Space::BeginEpoch() {
  ++epoch_;
  in_use_ = 0;
}

// Poisoning a block reads the copies of its objects, which lie in blocks that this leaves alone.
void Space::Sweep() {
  for (auto entry = blocks_.begin(); entry != blocks_.end();) {
    Block& block = entry->second;
    if (std::exchange(block.has_stayers, false)) {
      if (poisons_) PoisonTheDead(block);
      block.epoch = epoch_;
      in_use_ += block.size;
    }
    if (block.epoch == epoch_) {
      ++entry;
    } else if (!poisons_ && block.size == kBlockSize && spare_.size() < kSpareBlocks) {
      spare_.insert(blocks_.extract(entry++));
    } else {
      if (poisons_) Quarantine(std::move(block));
      entry = blocks_.erase(entry);
    }
  }
}

// A block is objects end to end, with earlier poison among them, and then zeros.
void Space::PoisonTheDead(const Block& block) const {
  for (size_t offset = 0; offset + sizeof(Header) <= block.size;) {
    auto* const header = reinterpret_cast<Header*>(block.memory.get() + offset);
    if (header->pins == kPoisonWord) {
      offset += alignof(Header);
      continue;
    }
    if (header->type == 0) return;
    const size_t size = (header->copy() ? header->copy() : header)->size();
    if (header->epoch != epoch_) std::memset(header->bytes(), kPoison, size);
    offset += size;
  }
}

void Space::Quarantine(Block block) {
  while (quarantined_bytes_ > kQuarantine) {
    quarantined_bytes_ -= quarantine_.front().size;
    quarantine_.pop_front();
  }
  const size_t size = block.size;
  std::memset(block.memory.get(), kPoison, size);
  if (IfMemoryAllows([&] { quarantine_.push_back(std::move(block)); })) quarantined_bytes_ += size;
}

}  // namespace gangway::host
