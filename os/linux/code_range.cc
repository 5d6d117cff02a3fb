// A range is its data, then its code, then an index with one entry for each granule of code.
//
// Unwinders search the index while it changes. That is safe because the number of entries is fixed,
// and an entry only ever names an address within its own function, so a search for any other
// function takes the same turns. An entry that is still zero names the index itself, which lies
// above all code, so it is in order too, and the index takes memory only up to the last function.
#include "code_range.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <utility>

#include "align.h"
#include "linux/eh_frame.h"
#include "linux/loaded_range.h"
#include "linux/mapping.h"

// An unwinder that reads no DWARF has neither.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] void __register_frame(void* fde);
extern "C" [[gnu::weak]] void __deregister_frame(void* fde);
// NOLINTEND(bugprone-reserved-identifier)

namespace gangway::os {
namespace {

// Zeros whose first pages have been made writable.
class GrowingPart {
 public:
  explicit GrowingPart(std::span<uint8_t> bytes) : bytes_(bytes) {}

  uint8_t* data() const { return bytes_.data(); }

  Status Commit(size_t size) {
    if (size <= committed_) return {};
    constexpr size_t kUnit = size_t{64} << 10;  // No page is larger.
    const size_t end = std::min(AlignUp(size, kUnit), bytes_.size());
    // Unlike a new mapping, this leaves the zeros in place if it fails.
    if (mprotect(data() + committed_, end - committed_, PROT_READ | PROT_WRITE) != 0) {
      return RefusedForCode("memory");
    }
    committed_ = end;
    return {};
  }

 private:
  const std::span<uint8_t> bytes_;
  size_t committed_ = 0;
};

// .eh_frame_hdr. libgcc takes a function's address from its entry, so each of a function's entries
// names its start.
struct DwarfIndex {
  using Entry = EhFrameEntry;

  // For code that has no rules: an FDE of no bytes. It is also all that a linear search finds.
  struct NoRules {
    std::array<uint8_t, 24> cie = {20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 1, 0, 1, 0x1b};
    std::array<uint32_t, 6> fde = {20, sizeof(cie) + 4};
    uint32_t end = 0;
  };
  struct Head {
    NoRules no_rules;
    EhFrameHeader header;
  };
  static constexpr size_t kSearchedFrom = offsetof(Head, header);
  static constexpr size_t kHeadSize = sizeof(Head);

  static void WriteHead(uint8_t* index, uint32_t count) {
    constexpr auto kToFrames = -int32_t{kSearchedFrom + offsetof(EhFrameHeader, eh_frame)};
    new (index) Head{.header = {.eh_frame = kToFrames, .count = count}};
  }

  // Returns what the function's entries refer to.
  static const uint8_t* Complete(std::span<uint8_t> rules, const uint8_t* function) {
    return &rules[AimFde(rules, function - rules.data())];
  }

  static void Set(const uint8_t* index, std::span<Entry> entries, const uint8_t* function,
                  const uint8_t* rules) {
    const uint8_t* header = index + kSearchedFrom;
    const uint8_t* fde = rules ? rules : index + offsetof(NoRules, fde);
    const Entry value = {static_cast<int32_t>(function - header),
                         static_cast<int32_t>(fde - header)};
    for (Entry& entry : entries) entry = value;
  }

  // For a range that the loader does not know. It is a last resort: libgcc then takes a global lock
  // for every frame, and searches such functions one by one.
  static void TellUnwinder(uint8_t* index, const Entry& entry, bool is_new) {
    uint8_t* const fde = index + kSearchedFrom + entry.fde;
    const auto tell = is_new ? __register_frame : __deregister_frame;
    if (tell && fde != index + offsetof(NoRules, fde)) tell(fde);
  }
};

// .ARM.exidx, by the Exception Handling ABI for the Arm Architecture.
struct EhabiIndex {
  struct Entry {
    uint32_t function;
    uint32_t rules;
  };
  static constexpr size_t kSearchedFrom = 0;
  static constexpr size_t kHeadSize = 0;
  static constexpr uint32_t kCannotUnwind = 1;

  static void WriteHead(uint8_t*, uint32_t) {}
  static const uint8_t* Complete(std::span<uint8_t> rules, const uint8_t*) { return rules.data(); }

  static void Set(const uint8_t*, std::span<Entry> entries, const uint8_t* function,
                  const uint8_t* rules) {
    for (Entry& entry : entries) {
      entry.rules = rules ? Prel31(rules, entry.rules) : kCannotUnwind;
      entry.function = Prel31(function, entry.function);
    }
  }

  static void TellUnwinder(uint8_t*, const Entry&, bool) {}  // It can only ask the loader.

  static uint32_t Prel31(const uint8_t* target, const uint32_t& field) {
    return (target - reinterpret_cast<const uint8_t*>(&field)) & 0x7fffffff;
  }
};

#ifdef __ARM_EABI__
using Index = EhabiIndex;
#else
using Index = DwarfIndex;
#endif

size_t IndexSize(size_t code_size) {
  return Index::kHeadSize + code_size / CodeRange::kGranule * sizeof(Index::Entry);
}

class IndexedRange final : public CodeRange {
 public:
  IndexedRange(LoadedRange loaded, size_t code_size, size_t data_size)
      : loaded_(std::move(loaded)),
        data_(loaded_.bytes().first(data_size)),
        code_(loaded_.bytes().subspan(data_size, code_size)),
        index_(loaded_.bytes().subspan(data_size + code_size)) {}

  std::span<uint8_t> code() const override { return code_; }
  uint8_t* data() const override { return data_.data(); }

  Status CommitIndex(size_t code_size) override { return index_.Commit(IndexSize(code_size)); }
  Status CommitData(size_t size) override { return data_.Commit(size); }

  void DiscardIndex(size_t offset, size_t size) override {
    if (offset >= indexed_size_ || offset + size < indexed_size_) return;
    const size_t end = WholePages(IndexSize(std::exchange(indexed_size_, offset)));
    DropPages({index_.data() + IndexSize(offset), index_.data() + end});
  }

  void DiscardData(size_t offset, size_t size) override { DropPages({data() + offset, size}); }

  [[gnu::flatten]] void SetRules(size_t offset, size_t size, size_t rules_offset,
                                 std::span<const uint8_t> rules) override {
    const std::span stored(data() + rules_offset, rules.size());
    const uint8_t* found = nullptr;
    if (!rules.empty()) {
      std::memcpy(stored.data(), rules.data(), rules.size());
      found = Index::Complete(stored, &code_[offset]);
    }
    if (offset > indexed_size_) ResetEntries(indexed_size_, offset - indexed_size_);
    size = AlignUp(size, kGranule);
    Index::Set(index_.data(), {&EntryFor(offset), size / kGranule}, &code_[offset], found);
    indexed_size_ = std::max(indexed_size_, offset + size);
    if (!loaded_.is_known_to_loader()) Index::TellUnwinder(index_.data(), EntryFor(offset), true);
  }

  void ClearRules(size_t offset, size_t size) override {
    if (!loaded_.is_known_to_loader()) Index::TellUnwinder(index_.data(), EntryFor(offset), false);
    ResetEntries(offset, size);
  }

 private:
  void ResetEntries(size_t offset, size_t size) {
    for (size_t at = offset; at < offset + size; at += kGranule) {
      Index::Set(index_.data(), {&EntryFor(at), 1}, &code_[at], nullptr);
    }
  }

  Index::Entry& EntryFor(size_t offset) const {
    return *reinterpret_cast<Index::Entry*>(index_.data() + IndexSize(offset));
  }

  const LoadedRange loaded_;
  GrowingPart data_;
  const std::span<uint8_t> code_;
  GrowingPart index_;
  size_t indexed_size_ = 0;  // Of the code, up to which no entry is zero.
};

}  // namespace

Result<std::unique_ptr<CodeRange>> CodeRange::Reserve(size_t code_size, size_t data_size,
                                                      const void* near_address) {
  code_size = WholePages(code_size);
  data_size = WholePages(data_size);
  const size_t index_offset = data_size + code_size;
  Result<LoadedRange> loaded =
      LoadedRange::Load({.size = index_offset + WholePages(IndexSize(code_size)),
                         .index_offset = index_offset + Index::kSearchedFrom,
                         .index_size = IndexSize(code_size) - Index::kSearchedFrom,
                         .near_address = near_address});
  if (!loaded) return loaded.error();
  auto range = std::make_unique<IndexedRange>(*std::move(loaded), code_size, data_size);
  if (const Status backed = range->CommitIndex(kGranule); !backed) return backed.error();
  Index::WriteHead(range->data() + index_offset, code_size / kGranule);
  return std::unique_ptr<CodeRange>(std::move(range));
}

}  // namespace gangway::os
