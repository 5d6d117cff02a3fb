// libgcc searches its registered objects one by one, and sorts each object's FDEs once. So a line
// has one FDE whose range never changes, and each growth of the cache is one object.
#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include <gangway/host_target.h>

#include "unwind_index.h"
#include "unwind_tables.h"

extern "C" void __register_frame(void* eh_frame);    // NOLINT(bugprone-reserved-identifier)
extern "C" void __deregister_frame(void* eh_frame);  // NOLINT(bugprone-reserved-identifier)

namespace gangway::jit_internal {
namespace {

// Unused instructions are zero, which is DW_CFA_nop. A thread that unwinds through one function
// stops reading at that function's end, so the next may be appended meanwhile.
struct Fde {
  uint32_t length;
  uint32_t cie_distance;
  int32_t code_distance;
  uint32_t code_size;
  uint8_t augmentation_size;
  uint8_t instructions[359];
};

// The spare bytes end an object, by being zero where the next FDE's length would be.
constexpr size_t kSlotSize = 384;
constexpr size_t kCieSize = 32;
constexpr uint8_t kAdvance1 = 0x02;
static_assert(sizeof(Fde) + sizeof(uint32_t) <= kSlotSize);

class DwarfIndex final : public UnwindIndex {
 public:
  DwarfIndex(uint8_t* tables, const uint8_t* code) : tables_(tables), code_(code) {}
  ~DwarfIndex() override {
    for (Fde* first : objects_) __deregister_frame(first);
  }

  void GrowTo(size_t code_size) override {
    const size_t first = used_.size();
    if (first == 0) {
      AppendCie(kHostTarget, scratch_);
      std::ranges::copy(scratch_, tables_);
    }
    used_.resize(code_size / kLineSize);
    for (size_t line = first; line < used_.size(); ++line) {
      Fde& fde = FdeOf(line);
      fde.length = (line + 1 < used_.size() ? kSlotSize : sizeof(Fde)) - sizeof(fde.length);
      fde.cie_distance = reinterpret_cast<uint8_t*>(&fde.cie_distance) - tables_;
      fde.code_distance = code_ + line * kLineSize - reinterpret_cast<uint8_t*>(&fde.code_distance);
      fde.code_size = kLineSize;
    }
    objects_.push_back(&FdeOf(first));
    __register_frame(objects_.back());
  }

  bool Add(const Block& block, std::span<const UnwindEvent> events) override {
    for (size_t line = block.first_line(); line < block.end_line(); ++line) {
      const auto line_start = static_cast<int32_t>(line * kLineSize - block.offset);
      const int32_t end = std::min<int32_t>(block.size, line_start + kLineSize);
      scratch_.clear();
      if (line_start < 0) scratch_.assign({kAdvance1, static_cast<uint8_t>(block.padding)});
      AppendCfi(kHostTarget, events, std::max(line_start, 0), end, scratch_);
      if (used_[line] + scratch_.size() > sizeof(Fde::instructions)) return false;
      std::ranges::copy(scratch_, FdeOf(line).instructions + used_[line]);
      used_[line] += scratch_.size();
    }
    return true;
  }

  void Clear(size_t line) override {
    std::memset(FdeOf(line).instructions, 0, std::exchange(used_[line], 0));
  }

 private:
  Fde& FdeOf(size_t line) { return *reinterpret_cast<Fde*>(tables_ + kCieSize + line * kSlotSize); }

  uint8_t* const tables_;
  const uint8_t* const code_;
  std::vector<uint16_t> used_;  // Bytes of instructions, by line.
  std::vector<Fde*> objects_;
  std::vector<uint8_t> scratch_;
};

}  // namespace

size_t UnwindIndex::TableSize(size_t code_size) {
  return kCieSize + code_size / kLineSize * kSlotSize;
}

std::unique_ptr<UnwindIndex> UnwindIndex::Create(uint8_t* tables, const uint8_t* code) {
  return std::make_unique<DwarfIndex>(tables, code);
}

}  // namespace gangway::jit_internal
