#include "macho_file.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>

#include "align.h"
#include "record_writer.h"
#include "write_bytes.h"

namespace gangway {
namespace macho {
namespace {

constexpr uint32_t kMagic64 = 0xfeedfacf;
constexpr uint32_t kObjectFile = 1;
constexpr uint32_t kSubsectionsViaSymbols = 0x2000;
constexpr uint32_t kPlatformMacOs = 1;

struct Command {
  uint32_t id;
  uint32_t size;
};
constexpr Command kSegment = {0x19, 72};
constexpr Command kBuildVersion = {0x32, 24};
constexpr Command kSymbolTable = {0x02, 24};
constexpr Command kSymbolGroups = {0x0b, 80};  // LC_DYSYMTAB

constexpr uint32_t kHeaderSize = 32;
constexpr uint32_t kSectionHeaderSize = 80;
constexpr uint32_t kRelocationSize = 8;
constexpr uint32_t kSymbolSize = 16;

constexpr size_t kMostSymbols = size_t{1} << 24;  // A relocation has no more bits for one.
constexpr uint64_t kLargestFile = uint64_t{1} << 31;

struct SectionKind {
  std::string_view segment;
  std::string_view name;
  uint32_t flags;
};

// By SectionId, with the flags that clang gives them.
constexpr std::array<SectionKind, 6> kSectionKinds = {{
    {"__TEXT", "__text", 0x80000400},  // PURE_INSTRUCTIONS, SOME_INSTRUCTIONS
    {"__TEXT", "__const", 0},
    {"__DATA", "__const", 0},
    {"__DATA", "__data", 0},
    {"__LD", "__compact_unwind", 0x02000000},  // DEBUG
    {"__TEXT", "__eh_frame", 0x6800000b},      // COALESCED, NO_TOC, STRIP_STATIC_SYMS, LIVE_SUPPORT
}};

// By Visibility: N_SECT, with N_EXT and N_PEXT, or N_UNDF.
constexpr std::array<uint8_t, 4> kSymbolTypes = {0x0e, 0x1f, 0x0f, 0x01};
constexpr uint16_t kNoDeadStrip = 0x20;

void AppendNumbers(std::vector<uint8_t>& out, size_t size, std::initializer_list<uint64_t> values) {
  for (const uint64_t value : values) AppendLittleEndian(out, value, size);
}

void AppendName(std::vector<uint8_t>& out, std::string_view name) {
  for (size_t i = 0; i < 16; ++i) out.push_back(i < name.size() ? name[i] : 0);
}

}  // namespace
}  // namespace macho

// The file is its header and commands, the sections' bytes, their relocations, the symbols, and
// the symbols' names. An empty section is left out.
class MachOFile::Layout {
 public:
  explicit Layout(const MachOFile& file) : file_(file) {
    for (size_t i = 0; i < kSectionCount; ++i) {
      const Section& section = file.sections_[i];
      if (section.bytes.empty()) continue;
      placed_[i] = {++section_count_, AlignUp(data_size_, section.alignment), relocation_count_};
      data_size_ = placed_[i].address + section.bytes.size();
      relocation_count_ += section.relocations.size();
    }
    for (const Symbol& symbol : file.symbols_) names_size_ += symbol.name.size() + 1;
    OrderSymbols();
  }

  uint64_t file_size() const { return names_offset() + names_size(); }
  uint64_t address(size_t section) const { return placed_[section].address; }

  std::vector<uint8_t> Head() const {
    using namespace macho;
    std::vector<uint8_t> out;
    const MachOMachine& machine = file_.machine_;
    AppendNumbers(out, 4, {kMagic64, machine.cpu, machine.cpu_subtype, kObjectFile});
    AppendNumbers(out, 4, {4, data_offset() - kHeaderSize, kSubsectionsViaSymbols, 0});
    AppendSegment(out);
    AppendNumbers(out, 4, {kBuildVersion.id, kBuildVersion.size, kPlatformMacOs});
    AppendNumbers(out, 4, {machine.oldest_system, 0, 0});  // No SDK, and no tools.
    AppendNumbers(out, 4, {kSymbolTable.id, kSymbolTable.size, symbols_offset(), order_.size()});
    AppendNumbers(out, 4, {names_offset(), names_size()});
    AppendSymbolGroups(out);
    return out;
  }

  // All that follows the sections' bytes.
  std::vector<uint8_t> Tail() const {
    std::vector<uint8_t> out(AlignUp(data_size_, 8) - data_size_);
    const size_t size = file_size() - data_offset() - data_size_;
    out.reserve(size);
    for (const Section& section : file_.sections_) {
      for (const Relocation& relocation : section.relocations) AppendRelocation(out, relocation);
    }
    AppendSymbols(out);
    out.resize(size);
    return out;
  }

 private:
  struct Placed {
    uint8_t number = 0;  // From 1.
    uint64_t address = 0;
    uint64_t first_relocation = 0;
  };

  static size_t GroupOf(const Symbol& symbol) {
    if (symbol.visibility == Visibility::kLocal) return 0;
    return symbol.visibility == Visibility::kUndefined ? 2 : 1;
  }

  // Local ones, defined ones and undefined ones, each in the order of their names.
  void OrderSymbols() {
    const std::vector<Symbol>& symbols = file_.symbols_;
    order_.resize(symbols.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](uint32_t i) {
      return std::tuple(GroupOf(symbols[i]), std::string_view(symbols[i].name), i);
    });
    index_of_.resize(symbols.size());
    for (uint32_t i = 0; i < order_.size(); ++i) index_of_[order_[i]] = i;
  }

  uint64_t segment_command_size() const {
    return macho::kSegment.size + uint64_t{section_count_} * macho::kSectionHeaderSize;
  }
  uint64_t data_offset() const {
    return macho::kHeaderSize + segment_command_size() + macho::kBuildVersion.size +
           macho::kSymbolTable.size + macho::kSymbolGroups.size;
  }
  uint64_t relocation_offset(uint64_t index) const {
    return data_offset() + AlignUp(data_size_, 8) + index * macho::kRelocationSize;
  }
  uint64_t symbols_offset() const { return relocation_offset(relocation_count_); }
  uint64_t names_offset() const {
    return symbols_offset() + uint64_t{macho::kSymbolSize} * order_.size();
  }
  uint64_t names_size() const { return AlignUp(names_size_, 8); }

  void AppendSegment(std::vector<uint8_t>& out) const {
    using namespace macho;
    constexpr uint32_t kAnyAccess = 7;  // The linker chooses, by each section's own segment.
    AppendNumbers(out, 4, {kSegment.id, segment_command_size()});
    AppendName(out, "");
    AppendNumbers(out, 8, {0, data_size_, data_offset(), data_size_});
    AppendNumbers(out, 4, {kAnyAccess, kAnyAccess, section_count_, 0});
    for (size_t i = 0; i < kSectionCount; ++i) {
      const Section& section = file_.sections_[i];
      if (section.bytes.empty()) continue;
      const uint64_t count = section.relocations.size();
      const uint64_t relocations = count == 0 ? 0 : relocation_offset(placed_[i].first_relocation);
      const uint64_t alignment_bits = std::countr_zero(section.alignment);
      AppendName(out, kSectionKinds[i].name);
      AppendName(out, kSectionKinds[i].segment);
      AppendNumbers(out, 8, {address(i), section.bytes.size()});
      AppendNumbers(out, 4, {data_offset() + address(i), alignment_bits, relocations, count});
      AppendNumbers(out, 4, {kSectionKinds[i].flags, 0, 0, 0});
    }
  }

  void AppendSymbolGroups(std::vector<uint8_t>& out) const {
    const size_t end = out.size() + macho::kSymbolGroups.size;
    macho::AppendNumbers(out, 4, {macho::kSymbolGroups.id, macho::kSymbolGroups.size});
    uint64_t first = 0;
    for (size_t group = 0; group < 3; ++group) {
      const uint64_t count = std::ranges::count(file_.symbols_, group, GroupOf);
      macho::AppendNumbers(out, 4, {std::exchange(first, first + count), count});
    }
    out.resize(end);
  }

  // The type is UNSIGNED, which is 0 on every processor, or SUBTRACTOR.
  void AppendRelocation(std::vector<uint8_t>& out, const Relocation& relocation) const {
    constexpr uint32_t kNamesSymbol = 1 << 27;
    const uint32_t size_bits = std::countr_zero(relocation.size);
    const uint32_t type = relocation.subtracts ? file_.machine_.subtractor_relocation : 0;
    const uint32_t symbol = index_of_[static_cast<size_t>(relocation.symbol)];
    macho::AppendNumbers(out, 4,
                         {relocation.offset, symbol | size_bits << 25 | kNamesSymbol | type << 28});
  }

  void AppendSymbols(std::vector<uint8_t>& out) const {
    uint64_t name_offset = 1;
    for (const uint32_t index : order_) {
      const auto& [name, visibility, at, is_kept] = file_.symbols_[index];
      const Placed section = visibility == Visibility::kUndefined
                                 ? Placed()
                                 : placed_[static_cast<size_t>(at.section)];
      AppendLittleEndian(out, std::exchange(name_offset, name_offset + name.size() + 1));
      macho::AppendNumbers(out, 1,
                           {macho::kSymbolTypes[static_cast<size_t>(visibility)], section.number});
      AppendLittleEndian(out, is_kept ? macho::kNoDeadStrip : 0, 2);
      AppendLittleEndian(out, section.address + at.offset, 8);
    }
    out.push_back(0);
    for (const uint32_t index : order_) {
      const std::string& name = file_.symbols_[index].name;
      out.insert(out.end(), name.c_str(), name.c_str() + name.size() + 1);
    }
  }

  const MachOFile& file_;
  std::array<Placed, kSectionCount> placed_;
  uint8_t section_count_ = 0;
  uint64_t data_size_ = 0;
  uint64_t relocation_count_ = 0;
  uint64_t names_size_ = 1;  // The empty name comes first.
  std::vector<uint32_t> order_;
  std::vector<uint32_t> index_of_;
};

MachOFile::Position MachOFile::Append(SectionId section, std::span<const uint8_t> bytes,
                                      uint32_t alignment) {
  Section& to = sections_[static_cast<size_t>(section)];
  to.alignment = std::max(to.alignment, alignment);
  const size_t offset = AlignUp(to.bytes.size(), alignment);
  // With no byte of its own, it would share its address and so its subsection with the next.
  to.bytes.resize(offset + std::max<size_t>(bytes.size(), 1));
  std::ranges::copy(bytes, &to.bytes[offset]);
  return {section, offset};
}

MachOFile::SymbolId MachOFile::AddSymbol(std::string name, Visibility visibility, Position at,
                                         bool is_kept) {
  symbols_.push_back({std::move(name), visibility, at, is_kept});
  return static_cast<SymbolId>(symbols_.size() - 1);
}

void MachOFile::SetPointer(Position field, SymbolId symbol, int64_t addend, int size) {
  Section& section = sections_[static_cast<size_t>(field.section)];
  StoreLittleEndian(&section.bytes[field.offset], addend, size);
  section.relocations.push_back(
      {static_cast<uint32_t>(field.offset), symbol, static_cast<uint8_t>(size), false});
}

// No relocation is relative to a field of data, so this is the difference of two symbols.
void MachOFile::SetDistance(Position field, int size, SymbolId symbol, int64_t addend,
                            SymbolId anchor) {
  sections_[static_cast<size_t>(field.section)].relocations.push_back(
      {static_cast<uint32_t>(field.offset), anchor, static_cast<uint8_t>(size), true});
  const uint64_t past_anchor = field.offset - symbols_[static_cast<size_t>(anchor)].at.offset;
  SetPointer(field, symbol, addend - static_cast<int64_t>(past_anchor), size);
}

Status MachOFile::Write(int fd) && {
  if (symbols_.size() > macho::kMostSymbols) {
    return Error{"the object would have over 16 million symbols: split the methods"};
  }
  const Layout layout(*this);
  if (layout.file_size() >= macho::kLargestFile) {
    return Error{"the object would be over 2 GiB: split the methods"};
  }
  Status status = WriteBytes(fd, layout.Head());
  uint64_t end = 0;
  for (size_t i = 0; status && i < kSectionCount; ++i) {
    const std::vector<uint8_t>& bytes = sections_[i].bytes;
    if (bytes.empty()) continue;
    status = WriteBytes(fd, std::vector<uint8_t>(layout.address(i) - end));
    if (status) status = WriteBytes(fd, bytes);
    end = layout.address(i) + bytes.size();
  }
  return status ? WriteBytes(fd, layout.Tail()) : status;
}

}  // namespace gangway
