#include "zip_archive.h"

#include <algorithm>

#include <zip.h>

namespace gangway {
namespace {

Error CannotExpand(const std::string& cause) { return {"cannot expand it: " + cause}; }

}  // namespace

ZipArchive::ZipArchive(zip* archive) : archive_(archive, zip_discard) {}

Result<ZipArchive> ZipArchive::OpenFile(const std::string& path, uint64_t offset) {
  zip_error_t error;
  zip_error_init(&error);
  return Open(zip_source_file_create(path.c_str(), offset, /*len=*/-1, &error), error);
}

Result<ZipArchive> ZipArchive::OpenBytes(std::string_view bytes) {
  zip_error_t error;
  zip_error_init(&error);
  return Open(zip_source_buffer_create(bytes.data(), bytes.size(), /*freep=*/0, &error), error);
}

Result<ZipArchive> ZipArchive::Open(zip_source* source, zip_error& error) {
  if (zip* archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr) {
    zip_error_fini(&error);
    return ZipArchive(archive);
  }
  const std::string cause = zip_error_code_zip(&error) == ZIP_ER_NOZIP
                                ? "it is cut short, or it is not a zip file"
                                : zip_error_strerror(&error);
  zip_error_fini(&error);
  zip_source_free(source);
  return Error{"bad archive: " + cause};
}

Result<std::vector<ZipArchive::Entry>> ZipArchive::Entries() {
  std::vector<Entry> entries;
  const zip_int64_t count = zip_get_num_entries(archive_.get(), 0);
  for (zip_int64_t index = 0; index < count; ++index) {
    zip_stat_t stat;
    if (zip_stat_index(archive_.get(), index, 0, &stat) != 0) {
      return Error{std::string("bad archive: ") + zip_strerror(archive_.get())};
    }
    entries.push_back({stat.name, stat.index, stat.size});
  }
  std::ranges::stable_sort(entries, {}, &Entry::name);
  return entries;
}

Result<std::string> ZipArchive::Read(const Entry& entry) {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
  if (!file) return CannotExpand(zip_strerror(archive_.get()));

  std::string bytes(entry.size, '\0');
  const zip_int64_t count = zip_fread(file.get(), bytes.data(), bytes.size());
  // libzip checks the CRC only when a read finds the end.
  char extra = 0;
  const zip_int64_t extra_count = zip_fread(file.get(), &extra, 1);
  if (count < 0 || extra_count < 0) return CannotExpand(zip_file_strerror(file.get()));
  if (static_cast<uint64_t>(count) != entry.size || extra_count != 0) {
    return CannotExpand("its size is not the " + std::to_string(entry.size) + " bytes declared");
  }
  return bytes;
}

}  // namespace gangway
