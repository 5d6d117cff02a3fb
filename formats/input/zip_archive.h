// A zip archive, through libzip. Errors name the cause, and the caller adds the place.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/result.h>

struct zip;
struct zip_source;
struct zip_error;

namespace gangway {

class ZipArchive {
 public:
  struct Entry {
    std::string name;
    uint64_t index = 0;
    uint64_t size = 0;  // Expanded, as the archive declares it.
  };

  // The archive starts `offset` bytes into the file.
  static Result<ZipArchive> OpenFile(const std::string& path, uint64_t offset);
  // The bytes must outlive the archive.
  static Result<ZipArchive> OpenBytes(std::string_view bytes);

  // Sorted by name.
  Result<std::vector<Entry>> Entries();

  // Never expands more than the declared size, and checks the CRC.
  Result<std::string> Read(const Entry& entry);

 private:
  explicit ZipArchive(zip* archive);
  static Result<ZipArchive> Open(zip_source* source, zip_error& error);

  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace gangway
