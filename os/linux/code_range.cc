// A range is its rules, then its code, then an index with one entry for each granule of code.
//
// Unwinders search the index while it changes. That is safe because the number of entries is fixed,
// and an entry only ever names an address within its own function, so a search for any other
// function takes the same turns. An entry that is still zero names the index itself, which lies
// above all code, so it is in order too.
#include "code_range.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include <gangway/host_target.h>

#include "linux/eh_frame.h"
#include "linux/loaded_range.h"
#include "linux/mapping.h"
#include "platform.h"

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
    const size_t end = WholePages(size);
    if (end <= committed_) return {};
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

  static void Set(const uint8_t* index, Entry& entry, const uint8_t* function,
                  const uint8_t* rules) {
    const uint8_t* header = index + kSearchedFrom;
    entry.fde = static_cast<int32_t>((rules ? rules : index + offsetof(NoRules, fde)) - header);
    entry.function = static_cast<int32_t>(function - header);
  }

  // For a range that the loader does not know. It is a last resort: libgcc then takes a global lock
  // for every frame, and searches such functions one by one.
  static void TellUnwinder(uint8_t* index, const Entry& entry, bool is_new) {
    if (const auto tell = is_new ? __register_frame : __deregister_frame) {
      tell(index + kSearchedFrom + entry.fde);
    }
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

  static void Set(const uint8_t*, Entry& entry, const uint8_t* function, const uint8_t* rules) {
    entry.rules = rules ? Prel31(rules, entry.rules) : kCannotUnwind;
    entry.function = Prel31(function, entry.function);
  }

  static void TellUnwinder(uint8_t*, const Entry&, bool) {}  // It can only ask the loader.

  static uint32_t Prel31(const uint8_t* target, const uint32_t& field) {
    return (target - reinterpret_cast<const uint8_t*>(&field)) & 0x7fffffff;
  }
};

template <typename Index>
class IndexedRange final : public CodeRange {
 public:
  static Result<std::unique_ptr<CodeRange>> Create(size_t code_size, size_t rules_size,
                                                   const void* near) {
    const size_t index_offset = rules_size + code_size;
    Result<LoadedRange> loaded =
        LoadedRange::Load({.size = index_offset + WholePages(IndexSize(code_size)),
                           .index_offset = index_offset + Index::kSearchedFrom,
                           .index_size = IndexSize(code_size) - Index::kSearchedFrom,
                           .near = near});
    if (!loaded) return loaded.error();
    auto range = std::make_unique<IndexedRange>(*std::move(loaded), code_size, rules_size);
    if (const Status backed = range->CommitIndex(kGranule); !backed) return backed.error();
    Index::WriteHead(range->index_.data(), code_size / kGranule);
    return std::unique_ptr<CodeRange>(std::move(range));
  }

  IndexedRange(LoadedRange loaded, size_t code_size, size_t rules_size)
      : loaded_(std::move(loaded)),
        rules_(loaded_.bytes().first(rules_size)),
        code_(loaded_.bytes().subspan(rules_size, code_size)),
        index_(loaded_.bytes().subspan(rules_size + code_size)) {}

  std::span<uint8_t> code() const override { return code_; }
  uint8_t* rules() const override { return rules_.data(); }

  Status CommitIndex(size_t code_size) override {
    if (code_size <= indexed_size_) return {};
    if (Status backed = index_.Commit(IndexSize(code_size)); !backed) return backed;
    ResetEntries(indexed_size_, code_size - indexed_size_);
    indexed_size_ = code_size;
    return {};
  }

  Status CommitRules(size_t size) override { return rules_.Commit(size); }

  void SetRules(size_t offset, size_t size, size_t rules_offset,
                std::span<const uint8_t> rules) override {
    const std::span stored(rules_.data() + rules_offset, rules.size());
    std::ranges::copy(rules, stored.begin());
    const uint8_t* found = Index::Complete(stored, &code_[offset]);
    for (size_t at = offset; at < offset + size; at += kGranule) {
      Index::Set(index_.data(), EntryFor(at), &code_[offset], found);
    }
    if (!loaded_.is_known_to_loader()) Index::TellUnwinder(index_.data(), EntryFor(offset), true);
  }

  void ClearRules(size_t offset, size_t size) override {
    if (!loaded_.is_known_to_loader()) Index::TellUnwinder(index_.data(), EntryFor(offset), false);
    ResetEntries(offset, size);
  }

 private:
  using Entry = typename Index::Entry;

  void ResetEntries(size_t offset, size_t size) {
    for (size_t at = offset; at < offset + size; at += kGranule) {
      Index::Set(index_.data(), EntryFor(at), &code_[at], nullptr);
    }
  }

  static size_t IndexSize(size_t code_size) {
    return Index::kHeadSize + code_size / kGranule * sizeof(Entry);
  }

  Entry& EntryFor(size_t offset) const {
    return *reinterpret_cast<Entry*>(index_.data() + IndexSize(offset));
  }

  const LoadedRange loaded_;
  GrowingPart rules_;
  const std::span<uint8_t> code_;
  GrowingPart index_;
  size_t indexed_size_ = 0;
};

}  // namespace

Result<std::unique_ptr<CodeRange>> CodeRange::Reserve(size_t code_size, size_t rules_size,
                                                      const void* near) {
  const auto create = PlatformOf(kHostTarget).unwind_format == UnwindFormat::kEhabi
                          ? IndexedRange<EhabiIndex>::Create
                          : IndexedRange<DwarfIndex>::Create;
  return create(WholePages(code_size), WholePages(rules_size), near);
}

}  // namespace gangway::os
