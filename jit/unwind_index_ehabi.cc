// 32-bit ARM has no __register_frame. Its unwinder asks __gnu_Unwind_Find_exidx for the table
// that covers an address, so this file answers in the C library's place.
#include <link.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include <gangway/host_target.h>

#include "unwind_index.h"
#include "unwind_tables.h"

namespace gangway::jit_internal {
namespace {

constexpr uint32_t kCannotUnwind = 1;
constexpr size_t kSlotWords = 64;

// A slot holds records, each followed by its .ARM.extab words, and then a zero.
struct Record {
  Record* next() { return reinterpret_cast<Record*>(extab() + extab_words); }
  uint32_t* extab() { return reinterpret_cast<uint32_t*>(this + 1); }

  std::atomic<uint16_t> end;  // Of the function, from the start of the line, and at most its size.
  uint16_t extab_words;
  uint32_t exidx[2];
};

// Unwinding threads walk the list at any time, so a region is used again but never freed.
struct Region {
  Record* SlotOf(size_t line) const {
    return reinterpret_cast<Record*>(tables + line * kSlotWords);
  }

  std::atomic<bool> taken = true;
  std::atomic<uint64_t> range = 0;  // The size above the address, to be read as one.
  uint32_t* tables = nullptr;
  Region* next = nullptr;
};

std::atomic<Region*> regions = nullptr;

Region& TakeRegion() {
  for (Region* region = regions; region; region = region->next) {
    if (!region->taken.exchange(true)) return *region;
  }
  auto* region = new Region{.next = regions};
  while (!regions.compare_exchange_weak(region->next, region)) {
  }
  return *region;
}

uint32_t Prel31(const void* target, const uint32_t* field) {
  return (reinterpret_cast<uintptr_t>(target) - reinterpret_cast<uintptr_t>(field)) & 0x7fffffff;
}

class EhabiIndex final : public UnwindIndex {
 public:
  EhabiIndex(uint8_t* tables, const uint8_t* code) : code_(code) {
    region_.tables = reinterpret_cast<uint32_t*>(tables);
  }
  ~EhabiIndex() override {
    region_.range = 0;
    region_.taken = false;
  }

  void GrowTo(size_t code_size) override {
    region_.range = uint64_t{code_size} << 32 | reinterpret_cast<uintptr_t>(code_);
  }

  bool Add(const Block& block, std::span<const UnwindEvent> events) override {
    const std::vector<uint32_t> words =
        events.empty()
            ? std::vector{kCannotUnwind}
            : EncodeEhabi({.target = kHostTarget, .unwind = {events.begin(), events.end()}});
    for (size_t line = block.first_line(); line < block.end_line(); ++line) {
      if (!Append(line, block, words)) return false;
    }
    return true;
  }

  void Clear(size_t line) override {
    std::fill_n(region_.tables + line * kSlotWords, kSlotWords, 0);
  }

 private:
  bool Append(size_t line, const Block& block, const std::vector<uint32_t>& words) {
    Record* record = region_.SlotOf(line);
    while (record->end != 0) record = record->next();
    const size_t extab_words = words.size() == 1 ? 0 : words.size();
    if (record->extab() + extab_words >= region_.tables + (line + 1) * kSlotWords) return false;
    std::copy_n(words.begin(), extab_words, record->extab());
    record->extab_words = extab_words;
    record->exidx[0] = Prel31(code_ + block.offset, &record->exidx[0]);
    record->exidx[1] = extab_words == 0 ? words[0] : Prel31(record->extab(), &record->exidx[1]);
    record->end = std::min(block.end() - line * kLineSize, kLineSize);
    return true;
  }

  const uint8_t* const code_;
  Region& region_ = TakeRegion();
};

struct Search {
  uintptr_t pc;
  uintptr_t table = 0;
  int count = 0;
};

bool SearchCaches(Search& search) {
  for (const Region* region = regions; region; region = region->next) {
    const uint64_t range = region->range;
    const uint32_t offset = search.pc - static_cast<uint32_t>(range);
    if (offset >= range >> 32) continue;
    for (Record* record = region->SlotOf(offset / kLineSize); record->end != 0;
         record = record->next()) {
      if (offset % kLineSize >= record->end) continue;
      search.table = reinterpret_cast<uintptr_t>(record->exidx);
      search.count = 1;
      break;
    }
    return true;
  }
  return false;
}

int SearchLoadedObject(dl_phdr_info* object, size_t, void* data) {
  Search& search = *static_cast<Search*>(data);
  const std::span headers(object->dlpi_phdr, object->dlpi_phnum);
  const bool has_pc = std::ranges::any_of(headers, [&](const ElfW(Phdr) & header) {
    return header.p_type == PT_LOAD &&
           search.pc - object->dlpi_addr - header.p_vaddr < header.p_memsz;
  });
  if (!has_pc) return 0;
  for (const ElfW(Phdr) & header : headers) {
    if (header.p_type != PT_ARM_EXIDX) continue;
    search.table = object->dlpi_addr + header.p_vaddr;
    search.count = static_cast<int>(header.p_memsz / sizeof(Record::exidx));
  }
  return 1;
}

}  // namespace

size_t UnwindIndex::TableSize(size_t code_size) {
  return code_size / kLineSize * kSlotWords * sizeof(uint32_t);
}

std::unique_ptr<UnwindIndex> UnwindIndex::Create(uint8_t* tables, const uint8_t* code) {
  return std::make_unique<EhabiIndex>(tables, code);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] uintptr_t __gnu_Unwind_Find_exidx(uintptr_t pc,
                                                                            int* count) {
  Search search{pc};
  if (!SearchCaches(search)) dl_iterate_phdr(SearchLoadedObject, &search);
  *count = search.count;
  return search.table;
}

}  // namespace gangway::jit_internal
