// By APPNOTE.TXT: 4.3.7 for the local header, 4.3.12 for the directory's record, 4.5.3 for Zip64.
#include "zip_index.h"

#include <memory>
#include <new>
#include <string>

#define ZLIB_CONST
#include <zlib.h>

#include "byte_reader.h"
#include "input_format.h"
#include "input_limits.h"

namespace gangway::host {
namespace {

constexpr size_t kRecordSize = 46;
constexpr size_t kLocalHeaderSize = 30;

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

bool Inflate(std::string_view packed, std::string& out) {
  z_stream stream = {.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                     .avail_in = static_cast<uInt>(packed.size()),
                     .next_out = reinterpret_cast<Bytef*>(out.data()),
                     .avail_out = static_cast<uInt>(out.size())};
  int status = inflateInit2(&stream, -MAX_WBITS);
  if (status == Z_OK) status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  return status == Z_STREAM_END && stream.avail_out == 0;
}

}  // namespace

Result<ZipIndex> ZipIndex::Open(os::SharedBytes file) {
  const Error damaged = {"bad archive: it is cut short, or it is not a zip file"};
  const std::optional<ZipDirectory> directory = FindZipDirectory(FileEnds::Of(file.bytes));
  if (!directory) return damaged;
  ZipIndex index;
  index.archive_ = {file.bytes.substr(directory->archive_start), std::move(file.owner)};
  for (std::string_view rest = index.archive_.bytes.substr(directory->offset, directory->size);
       !rest.empty();) {
    if (rest.size() < kRecordSize || !rest.starts_with("PK\1\2")) return damaged;
    const size_t name_size = NumberAt(rest, 28, 2);
    const size_t size = kRecordSize + name_size + NumberAt(rest, 30, 2) + NumberAt(rest, 32, 2);
    if (size > rest.size()) return damaged;
    index.names_.push_back(rest.substr(kRecordSize, name_size));
    rest.remove_prefix(size);
  }
  return index;
}

Result<os::SharedBytes> ZipIndex::Read(size_t index, uint64_t limit) const {
  const Error damaged = {"cannot expand it: it is damaged"};
  const ZipRecord record = RecordAround(names_[index]);
  if (record.size > limit) {
    return Error{"it expands to " + SizeText(record.size) + ", past the limit of " +
                 SizeText(limit)};
  }
  if ((record.flags & 1) != 0 || (record.method != 0 && record.method != Z_DEFLATED)) {
    return Error{"cannot expand it: it is encrypted, or neither stored nor deflated"};
  }
  if (record.offset > archive_.bytes.size()) return damaged;
  const std::string_view local = archive_.bytes.substr(record.offset);
  if (local.size() < kLocalHeaderSize) return damaged;
  const size_t start = kLocalHeaderSize + NumberAt(local, 26, 2) + NumberAt(local, 28, 2);
  if (start > local.size() || record.packed_size > local.size() - start) return damaged;

  os::SharedBytes entry = {local.substr(start, record.packed_size), archive_.owner};
  if (record.method == Z_DEFLATED) {
    const auto expanded = std::make_shared<std::string>(record.size, '\0');
    if (!Inflate(entry.bytes, *expanded)) return damaged;
    entry = {*expanded, expanded};
  }
  const auto* bytes = reinterpret_cast<const Bytef*>(entry.bytes.data());
  if (entry.bytes.size() != record.size || crc32_z(0, bytes, entry.bytes.size()) != record.crc) {
    return damaged;
  }
  return entry;
}

}  // namespace gangway::host
