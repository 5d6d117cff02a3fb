// By APPNOTE.TXT: 4.3.7 for the local header, 4.3.12 for the directory's records, 4.3.14 to 4.3.16
// for those that end it, and 4.5.3 for Zip64.
#include "zip_archive.h"

#include <algorithm>
#include <bit>
#include <new>

#define ZLIB_CONST
#include <zlib.h>

#include "byte_reader.h"

namespace gangway {
namespace {

constexpr std::string_view kLocalMagic = "PK\3\4";
constexpr std::string_view kRecordMagic = "PK\1\2";
constexpr std::string_view kEndMagic = "PK\5\6";
constexpr size_t kLocalSize = 30;
constexpr size_t kRecordSize = 46;
constexpr size_t kEndSize = 22;
constexpr size_t kZip64EndSize = 56 + 20;
constexpr size_t kLongestField = 65535;

Error NoArchive() { return {"bad archive: it is cut short, or it is not a zip file"}; }
Error DamagedEntry() { return {"cannot expand it: it is damaged, or the archive has changed"}; }

size_t LocalHeaderSize(std::string_view header) {
  return kLocalSize + NumberAt(header, 26, 2) + NumberAt(header, 28, 2);
}

struct ZipDirectory {
  uint64_t archive_start;
  uint64_t position;  // In the file.
  uint64_t size;
};

// Java counts offsets from the directory's real place, which is just before the end records.
std::optional<ZipDirectory> DirectoryBefore(std::string_view tail, size_t end,
                                            uint64_t tail_start) {
  const bool is_zip64 =
      end >= kZip64EndSize && tail.substr(end - kZip64EndSize).starts_with("PK\6\6");
  const size_t at = is_zip64 ? end - kZip64EndSize : end;
  const uint64_t size = is_zip64 ? NumberAt(tail, at + 40, 8) : NumberAt(tail, at + 12, 4);
  const uint64_t offset = is_zip64 ? NumberAt(tail, at + 48, 8) : NumberAt(tail, at + 16, 4);
  if (size > tail_start + at || offset > tail_start + at - size) return std::nullopt;
  return ZipDirectory{tail_start + at - size - offset, tail_start + at - size, size};
}

// An end record counts if it and its comment finish the file, or else if it leads to a directory.
Result<ZipDirectory> FindDirectory(const ByteSource& file) {
  constexpr size_t kTailSize = kZip64EndSize + kEndSize + kLongestField;
  const uint64_t tail_start = file.size - std::min<uint64_t>(file.size, kTailSize);
  const Result<std::string> tail = file.Read(tail_start, kTailSize);
  if (!tail) return tail.error();
  for (size_t end = tail->size();
       end > 0 && (end = tail->rfind(kEndMagic, end - 1)) != tail->npos;) {
    if (end + kEndSize > tail->size()) continue;
    const std::optional<ZipDirectory> directory = DirectoryBefore(*tail, end, tail_start);
    if (!directory) continue;
    if (end + kEndSize + NumberAt(*tail, end + 20, 2) == tail->size()) return *directory;
    const Result<std::string> magic = file.Read(directory->position, kRecordMagic.size());
    if (!magic) return magic.error();
    if (*magic == kRecordMagic) return *directory;
  }
  return NoArchive();
}

// An archive that is cut short may end with one that is an entry of it, stored or in one raw block.
Status CheckIsNoEntry(const ByteSource& file, uint64_t start) {
  constexpr size_t kBlockHeaderSize = 5;
  const size_t count = std::min<uint64_t>(start, kLongestField);
  const Result<std::string> before = file.Read(start - count, count);
  if (!before) return before.error();
  const size_t at = before->rfind(kLocalMagic);
  if (at == before->npos || at + kLocalSize > count) return {};
  const size_t data = at + LocalHeaderSize(std::string_view(*before).substr(at));
  return data == count || data + kBlockHeaderSize == count ? NoArchive() : Status();
}

struct ZipRecord {
  uint64_t flags;
  uint64_t method;
  uint64_t crc;
  uint64_t size;
  uint64_t packed_size;
  uint64_t offset;
};

ZipRecord RecordAround(std::string_view name) {
  const std::string_view head(name.data() - kRecordSize, kRecordSize);
  ZipRecord record = {NumberAt(head, 8, 2),  NumberAt(head, 10, 2), NumberAt(head, 16, 4),
                      NumberAt(head, 24, 4), NumberAt(head, 20, 4), NumberAt(head, 42, 4)};
  std::string_view extras(name.data() + name.size(), NumberAt(head, 30, 2));
  while (extras.size() >= 4) {
    std::string_view body = extras.substr(4, NumberAt(extras, 2, 2));
    const bool is_zip64 = NumberAt(extras, 0, 2) == 1;
    extras.remove_prefix(4 + body.size());
    for (uint64_t* wide : {&record.size, &record.packed_size, &record.offset}) {
      if (!is_zip64 || *wide != UINT32_MAX || body.size() < 8) continue;
      *wide = NumberAt(body, 0, 8);
      body.remove_prefix(8);
    }
  }
  return record;
}

Result<std::string> Inflate(std::string_view packed, size_t size) {
  std::string out(size, '\0');
  z_stream stream = {.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                     .avail_in = static_cast<uInt>(packed.size()),
                     .next_out = reinterpret_cast<Bytef*>(out.data()),
                     .avail_out = static_cast<uInt>(out.size())};
  int status = inflateInit2(&stream, -MAX_WBITS);
  if (status == Z_OK) status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_STREAM_END || stream.avail_out != 0) return DamagedEntry();
  return out;
}

}  // namespace

Result<std::shared_ptr<const ZipArchive>> ZipArchive::Open(const ByteSource& file, uint64_t limit) {
  if (file.size == 0) return Error{"bad archive: it is empty"};
  const Result<ZipDirectory> place = FindDirectory(file);
  if (!place) return place.error();
  if (Status own = CheckIsNoEntry(file, place->archive_start); !own) return own.error();
  if (place->size > limit) return Error{"its directory is past the limit of " + SizeText(limit)};
  Result<std::string> directory = file.Read(place->position, place->size);
  if (!directory) return directory.error();

  const auto archive = std::make_shared<ZipArchive>();
  archive->file_ = file;
  archive->limit_ = limit;
  archive->start_ = place->archive_start;
  archive->directory_ = *std::move(directory);
  if (!archive->IndexDirectory()) return NoArchive();
  return std::shared_ptr<const ZipArchive>(archive);
}

bool ZipArchive::IndexDirectory() {
  slots_.resize(std::bit_ceil(2 * (directory_.size() / kRecordSize + 1)));
  for (std::string_view rest = directory_; !rest.empty();) {
    if (rest.size() < kRecordSize || !rest.starts_with(kRecordMagic)) return false;
    const size_t name_size = NumberAt(rest, 28, 2);
    const size_t size = kRecordSize + name_size + NumberAt(rest, 30, 2) + NumberAt(rest, 32, 2);
    if (size > rest.size()) return false;
    const Entry entry = {rest.substr(kRecordSize, name_size)};
    if (uint32_t& number = slots_[SlotOf(entry.name)]; number != 0) {
      entries_[number - 1] = entry;
    } else {
      entries_.push_back(entry);
      number = entries_.size();
    }
    rest.remove_prefix(size);
  }
  return true;
}

// The slot that has the name, or the empty one that would.
size_t ZipArchive::SlotOf(std::string_view name) const {
  for (size_t slot = std::hash<std::string_view>()(name);; ++slot) {
    slot &= slots_.size() - 1;
    if (slots_[slot] == 0 || entries_[slots_[slot] - 1].name == name) return slot;
  }
}

std::optional<ZipArchive::Entry> ZipArchive::Find(std::string_view name) const {
  const uint32_t number = slots_[SlotOf(name)];
  return number == 0 ? std::nullopt : std::optional(entries_[number - 1]);
}

Result<uint64_t> ZipArchive::SizeOf(Entry entry) const {
  const uint64_t size = RecordAround(entry.name).size;
  if (size <= limit_) return size;
  return Error{"it expands to " + SizeText(size) + ", past the limit of " + SizeText(limit_)};
}

Result<std::string> ZipArchive::Read(Entry entry) const {
  if (const Result<uint64_t> size = SizeOf(entry); !size) return size.error();
  const ZipRecord record = RecordAround(entry.name);
  if ((record.flags & 1) != 0) return Error{"cannot expand it: it is encrypted"};
  if (record.method != 0 && record.method != Z_DEFLATED) {
    return Error{"cannot expand it: it is neither stored nor deflated, so Java cannot either"};
  }
  const Result<std::string> header = file_.Read(start_ + record.offset, kLocalSize);
  if (!header) return header.error();
  if (header->size() < kLocalSize) return DamagedEntry();

  // The limits count expanded bytes, so a small entry must not make us read many packed ones.
  Result<std::string> bytes = file_.Read(start_ + record.offset + LocalHeaderSize(*header),
                                         std::min(record.packed_size, 2 * record.size + 4096));
  if (bytes && record.method == Z_DEFLATED) bytes = Inflate(*bytes, record.size);
  if (!bytes) return bytes;
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes->data()), bytes->size());
  if (bytes->size() != record.size || crc != record.crc) return DamagedEntry();
  return bytes;
}

}  // namespace gangway
