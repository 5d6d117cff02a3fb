// Turns the neutral model into COFF's sections, symbols and relocations. Nothing is exported: on
// Windows that is for the linker's own list to say.
#include <optional>
#include <utility>
#include <vector>

#include "coff_file.h"
#include "object_file.h"
#include "record_writer.h"
#include "windows_unwind.h"
#include "write_bytes.h"

namespace gangway {
namespace {

// GNU ld's time grows with the square of an object's sections, of which a function takes three.
constexpr size_t kMostDroppableParts = 1024;

class CoffWriter {
 public:
  explicit CoffWriter(const ObjectModel& object)
      : object_(object), file_(object.target(), object.sections().size() > kMostDroppableParts) {}

  Status Write(int fd) && {
    if (!object_.required().empty()) required_ = file_.AddSymbol({object_.required(), {}, true});
    for (const ObjectModel::Symbol& symbol : object_.symbols()) {
      if (Status added = Add(symbol); !added) return added;
    }
    const Result<std::vector<uint8_t>> bytes = file_.Bytes();
    if (!bytes) return bytes.error();
    return WriteBytes(fd, *bytes);
  }

 private:
  using Content = CoffFile::Content;
  using Relocation = CoffFile::Relocation;

  // A section goes into the file with the first symbol that names it.
  Status Add(const ObjectModel::Symbol& symbol) {
    if (symbol.scope == ObjectModel::Scope::kImported) {
      symbols_.push_back(file_.AddSymbol({symbol.name, {}, true, true}));
      return {};
    }
    const ObjectModel::Section& section = object_.sections()[symbol.section];
    const bool is_new = symbol.section == sections_.size();
    if (is_new) sections_.push_back(file_.AddSection(Convert(section)));
    const CoffFile::Place added = sections_[symbol.section];
    symbols_.push_back(file_.AddSymbol({.name = symbol.name,
                                        .place = added,
                                        .is_external = symbol.scope != ObjectModel::Scope::kLocal,
                                        .is_function = section.function != nullptr}));
    return is_new && section.function ? AddUnwindTables(*section.function, added) : Status();
  }

  // The loader relocates constants too.
  CoffFile::Section Convert(const ObjectModel::Section& section) const {
    const auto [name, content] = section.function      ? std::pair{".text", Content::kCode}
                                 : section.is_writable ? std::pair{".data", Content::kVariable}
                                                       : std::pair{".rdata", Content::kConstant};
    const std::span<const uint8_t> bytes = section.bytes();
    CoffFile::Section converted = {name, content, section.alignment, {bytes.begin(), bytes.end()}};
    for (const auto& [offset, kind, symbol, addend] : section.relocations) {
      const bool is_pointer = kind == ObjectModel::Relocation::Kind::kPointer;
      // COFF counts a distance from the end of its field.
      const int64_t stored = int64_t{addend} + (is_pointer ? 0 : 4);
      StoreLittleEndian(&converted.bytes[offset], stored, is_pointer ? 8 : 4);
      converted.relocations.push_back(
          {offset, symbols_[static_cast<size_t>(symbol)],
           is_pointer ? Relocation::kAddress64 : Relocation::kRelative32});
    }
    if (section.function && required_) {
      converted.relocations.push_back({0, *required_, Relocation::kNone});
    }
    return converted;
  }

  Status AddUnwindTables(const CodeBlob& blob, CoffFile::Place code) {
    const auto ranges = EncodeWindowsUnwind(blob.target, blob.code.size(), blob.unwind);
    if (!ranges) return ranges.error();
    CoffFile::Section xdata = {".xdata", Content::kConstant, 4, {}, {}, code.section};
    for (const WindowsUnwindRange& range : *ranges) {
      xdata.bytes.insert(xdata.bytes.end(), range.info.begin(), range.info.end());
    }
    const CoffFile::Place infos = file_.AddSection(std::move(xdata));

    CoffFile::Section pdata = {".pdata", Content::kConstant, 4, {}, {}, code.section};
    const auto add_address = [&](CoffFile::Place place, size_t addend) {
      pdata.relocations.push_back({static_cast<uint32_t>(pdata.bytes.size()), place.section_symbol,
                                   Relocation::kImageRelative32});
      AppendLittleEndian(pdata.bytes, place.offset + addend);
    };
    size_t info_offset = 0;
    for (const WindowsUnwindRange& range : *ranges) {
      add_address(code, range.begin);
      if (RuntimeFunctionHasEnd(blob.target)) add_address(code, range.end);
      add_address(infos, std::exchange(info_offset, info_offset + range.info.size()));
    }
    file_.AddSection(std::move(pdata));
    return {};
  }

  const ObjectModel& object_;
  CoffFile file_;
  std::optional<CoffFile::SymbolIndex> required_;
  // The file's own for each of the model's, so far.
  std::vector<CoffFile::Place> sections_;
  std::vector<CoffFile::SymbolIndex> symbols_;
};

}  // namespace

Status WriteCoff(const ObjectModel& object, int fd) { return CoffWriter(object).Write(fd); }

}  // namespace gangway
