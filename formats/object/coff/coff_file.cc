#include "coff_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "align.h"
#include "platform.h"
#include "record_writer.h"

namespace gangway {

class CoffFile::Writer {
 public:
  explicit Writer(const CoffFile& file) : file_(file) {}

  Result<std::vector<uint8_t>> Write() && {
    const uint64_t contents = 20 + uint64_t{40} * file_.sections_.size();
    uint64_t symbols = contents;
    for (const Section& section : file_.sections_) symbols += SizeOf(section);
    if (symbols > INT32_MAX) return Error{"the object would be over 2 GiB: split the methods"};

    AddHeader(symbols);
    uint64_t position = contents;
    for (const Section& section : file_.sections_) {
      AddSectionHeader(section, std::exchange(position, position + SizeOf(section)));
    }
    for (const Section& section : file_.sections_) AddContents(section);
    for (const Entry& entry : file_.symbols_) AddEntry(entry);
    Add(4 + strings_.size(), 4);
    bytes_.insert(bytes_.end(), strings_.begin(), strings_.end());
    return std::move(bytes_);
  }

 private:
  static constexpr size_t kManyRelocations = 0xffff;
  static constexpr size_t kShortName = 8;

  struct Machine {
    uint16_t number;
    std::array<uint16_t, 4> relocations;  // By Relocation::Type.
  };
  static constexpr Machine kAmd64 = {0x8664, {0, 1, 3, 4}};
  static constexpr Machine kArm64 = {0xaa64, {0, 0xe, 2, 0x11}};

  // Then an extra first relocation has their number.
  static bool HasMany(const Section& section) {
    return section.relocations.size() >= kManyRelocations;
  }
  static uint64_t SizeOf(const Section& section) {
    return section.bytes.size() +
           uint64_t{10} * (section.relocations.size() + (HasMany(section) ? 1 : 0));
  }

  uint32_t FlagsOf(const Section& section) const {
    constexpr uint32_t kCode = 0x20, kData = 0x40, kComdat = 0x1000, kOverflow = 0x1000000;
    constexpr uint32_t kExecute = 0x20000000, kRead = 0x40000000, kWrite = 0x80000000;
    return (section.content == Content::kCode ? kCode | kExecute : kData) |
           (section.content == Content::kVariable ? kWrite : 0) | kRead |
           (file_.merges_ ? 0 : kComdat) | (HasMany(section) ? kOverflow : 0) |
           std::bit_width(section.alignment) << 20;
  }

  void Add(uint64_t number, size_t size) { AppendLittleEndian(bytes_, number, size); }
  void AddZeros(size_t count) { bytes_.resize(bytes_.size() + count); }

  void AddName(std::string_view name) {
    if (name.size() <= kShortName) {
      bytes_.insert(bytes_.end(), name.begin(), name.end());
      return AddZeros(kShortName - name.size());
    }
    AddZeros(4);
    Add(4 + strings_.size(), 4);
    strings_.append(name).push_back(0);
  }

  void AddHeader(uint64_t symbols) {
    Add(machine_.number, 2);
    Add(file_.sections_.size(), 2);
    AddZeros(4);  // No time, so that builds are reproducible.
    Add(symbols, 4);
    Add(file_.record_count_, 4);
    AddZeros(4);  // No optional header, and no flags.
  }

  void AddSectionHeader(const Section& section, uint64_t position) {
    AddName(section.name);
    AddZeros(8);  // No address yet.
    Add(section.bytes.size(), 4);
    Add(section.bytes.empty() ? 0 : position, 4);
    Add(section.relocations.empty() ? 0 : position + section.bytes.size(), 4);
    AddZeros(4);
    AddCounts(section);
    Add(FlagsOf(section), 4);
  }

  // Of relocations and of line numbers.
  void AddCounts(const Section& section) {
    Add(std::min(section.relocations.size(), kManyRelocations), 2);
    AddZeros(2);
  }

  void AddContents(const Section& section) {
    bytes_.insert(bytes_.end(), section.bytes.begin(), section.bytes.end());
    if (HasMany(section)) {
      Add(section.relocations.size() + 1, 4);
      AddZeros(6);
    }
    for (const Relocation& relocation : section.relocations) {
      Add(relocation.offset, 4);
      Add(relocation.symbol, 4);
      Add(machine_.relocations[relocation.type], 2);
    }
  }

  void AddEntry(const Entry& entry) {
    constexpr uint8_t kFunction = 0x20, kExternal = 2, kStatic = 3;
    const Symbol& symbol = entry.symbol;
    AddName(symbol.name);
    Add(symbol.place.offset, 4);
    Add(symbol.place.section, 2);
    Add(symbol.is_function ? kFunction : 0, 2);
    Add(symbol.is_external ? kExternal : kStatic, 1);
    Add(entry.defines_section ? 1 : 0, 1);
    if (entry.defines_section) AddDefinition(file_.sections_[symbol.place.section - 1]);
  }

  // "Auxiliary Format 5".
  void AddDefinition(const Section& section) {
    constexpr uint8_t kNoDuplicates = 1, kAssociative = 5;
    Add(section.bytes.size(), 4);
    AddCounts(section);
    AddZeros(4);  // No checksum, as no duplicate is ever compared.
    if (file_.merges_) return AddZeros(6);
    Add(section.owner, 2);
    Add(section.owner == 0 ? kNoDuplicates : kAssociative, 2);
    AddZeros(2);
  }

  const CoffFile& file_;
  const Machine& machine_ = IsaOf(file_.target_).id == Isa::kAarch64 ? kArm64 : kAmd64;
  std::vector<uint8_t> bytes_;
  std::string strings_;
};

CoffFile::Place CoffFile::AddSection(Section section) {
  const auto same =
      merges_ ? std::ranges::find(sections_, section.name, &Section::name) : sections_.end();
  if (same == sections_.end()) {
    const auto number = static_cast<uint32_t>(sections_.size() + 1);
    symbols_.push_back({{section.name, {number}}, /*defines_section=*/true});
    sections_.push_back(std::move(section));
    return starts_.emplace_back(Place{number, 0, std::exchange(record_count_, record_count_ + 2)});
  }
  Place place = starts_[same - sections_.begin()];
  same->alignment = std::max(same->alignment, section.alignment);
  same->bytes.resize(AlignUp(same->bytes.size(), section.alignment),
                     section.content == Content::kCode ? IsaOf(target_).trap_byte : 0);
  place.offset = static_cast<uint32_t>(same->bytes.size());
  same->bytes.insert(same->bytes.end(), section.bytes.begin(), section.bytes.end());
  for (const auto& [offset, symbol, type] : section.relocations) {
    same->relocations.push_back({place.offset + offset, symbol, type});
  }
  return place;
}

CoffFile::SymbolIndex CoffFile::AddSymbol(const Symbol& symbol) {
  symbols_.push_back({symbol});
  return record_count_++;
}

Result<std::vector<uint8_t>> CoffFile::Bytes() const { return Writer(*this).Write(); }

}  // namespace gangway
