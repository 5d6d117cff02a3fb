#include "coff_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "little_endian.h"

namespace gangway {

// Past the usual header's limit on sections it writes the "big" form, whose numbers are wider.
class CoffFile::Writer {
 public:
  explicit Writer(const CoffFile& file)
      : file_(file), is_big_(file.sections_.size() > kMostSmallSections) {}

  Result<std::vector<uint8_t>> Write() && {
    const uint64_t contents = (is_big_ ? 56 : 20) + uint64_t{40} * file_.sections_.size();
    uint64_t symbols = contents;
    for (const Section& section : file_.sections_) symbols += SizeOf(section);
    if (symbols > INT32_MAX) return Error{"the object would be over 2 GiB: split the methods"};

    is_big_ ? AddBigHeader(symbols) : AddHeader(symbols);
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
  static constexpr size_t kMostSmallSections = 0x7fff;  // binutils reads a number as signed.
  static constexpr size_t kManyRelocations = 0xffff;
  static constexpr uint16_t kMachineAmd64 = 0x8664;
  static constexpr size_t kShortName = 8;

  // Then an extra first relocation has their number.
  static bool HasMany(const Section& section) {
    return section.relocations.size() >= kManyRelocations;
  }
  static uint64_t SizeOf(const Section& section) {
    return section.bytes.size() +
           uint64_t{10} * (section.relocations.size() + (HasMany(section) ? 1 : 0));
  }

  static uint32_t FlagsOf(const Section& section) {
    constexpr uint32_t kCode = 0x20, kData = 0x40, kComdat = 0x1000, kOverflow = 0x1000000;
    constexpr uint32_t kExecute = 0x20000000, kRead = 0x40000000, kWrite = 0x80000000;
    return (section.content == Content::kCode ? kCode | kExecute : kData) |
           (section.content == Content::kVariable ? kWrite : 0) | kRead | kComdat |
           (HasMany(section) ? kOverflow : 0) | std::bit_width(section.alignment) << 20;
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
    Add(kMachineAmd64, 2);
    Add(file_.sections_.size(), 2);
    AddZeros(4);  // No time, so that builds are reproducible.
    Add(symbols, 4);
    Add(file_.record_count_, 4);
    AddZeros(4);  // No optional header, and no flags.
  }

  // ANON_OBJECT_HEADER_BIGOBJ, in winnt.h.
  void AddBigHeader(uint64_t symbols) {
    constexpr std::array<uint16_t, 4> kSignatureVersionMachine = {0, 0xffff, 2, kMachineAmd64};
    for (const uint16_t number : kSignatureVersionMachine) Add(number, 2);
    AddZeros(4);
    Add(0x4ba9baeed1baa1c7, 8);  // The class id, {D1BAA1C7-BAEE-4BA9-AF20-FAF66AA4DCB8}.
    Add(0xb8dca46af6fa20af, 8);
    AddZeros(16);  // No metadata.
    Add(file_.sections_.size(), 4);
    Add(symbols, 4);
    Add(file_.record_count_, 4);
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
      Add(relocation.type, 2);
    }
  }

  void AddEntry(const Entry& entry) {
    constexpr uint8_t kFunction = 0x20, kExternal = 2, kStatic = 3;
    const Symbol& symbol = entry.symbol;
    AddName(symbol.name);
    AddZeros(4);  // Each names the start of its section.
    Add(symbol.section, is_big_ ? 4 : 2);
    Add(symbol.is_function ? kFunction : 0, 2);
    Add(symbol.is_external ? kExternal : kStatic, 1);
    Add(entry.defines_section ? 1 : 0, 1);
    if (entry.defines_section) AddDefinition(file_.sections_[symbol.section - 1]);
  }

  // "Auxiliary Format 5".
  void AddDefinition(const Section& section) {
    constexpr uint8_t kNoDuplicates = 1, kAssociative = 5;
    Add(section.bytes.size(), 4);
    AddCounts(section);
    AddZeros(4);  // No checksum, as no duplicate is ever compared.
    Add(section.owner, 2);
    Add(section.owner == 0 ? kNoDuplicates : kAssociative, 2);
    Add(section.owner >> 16, is_big_ ? 4 : 2);
  }

  const CoffFile& file_;
  const bool is_big_;
  std::vector<uint8_t> bytes_;
  std::string strings_;
};

CoffFile::AddedSection CoffFile::AddSection(Section section) {
  const std::string_view name = sections_.emplace_back(std::move(section)).name;
  const auto number = static_cast<uint32_t>(sections_.size());
  symbols_.push_back({{name, number}, /*defines_section=*/true});
  return {number, std::exchange(record_count_, record_count_ + 2)};
}

CoffFile::SymbolIndex CoffFile::AddSymbol(const Symbol& symbol) {
  symbols_.push_back({symbol});
  return record_count_++;
}

Result<std::vector<uint8_t>> CoffFile::Bytes() const { return Writer(*this).Write(); }

}  // namespace gangway
