// A zip archive, read as Java reads it. The packaged libraries decode every record as they open
// one, which for java.base.jmod takes longer than all the rest of a call, and keep a descriptor.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "byte_source.h"

namespace gangway {

// Errors name the cause, and the caller adds the place. Any number of threads may read one.
class ZipArchive {
 public:
  // The name of an entry, where it lies in the archive's copy of its directory.
  struct Entry {
    std::string_view name;
  };

  // `limit` is for the directory, and for each entry when expanded.
  static Result<std::shared_ptr<const ZipArchive>> Open(const ByteSource& file, uint64_t limit);

  // Of several with one name, only the last exists.
  const std::vector<Entry>& entries() const { return entries_; }
  std::optional<Entry> Find(std::string_view name) const;

  // As declared. It is an error if that is past the limit.
  Result<uint64_t> SizeOf(Entry entry) const;
  // Never expands more than the declared size, and checks the CRC.
  Result<std::string> Read(Entry entry) const;

 private:
  bool IndexDirectory();
  size_t SlotOf(std::string_view name) const;

  ByteSource file_;
  uint64_t limit_ = 0;
  uint64_t start_ = 0;  // What offsets count from: a jmod's magic or a launcher may come first.
  std::string directory_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> slots_;  // A hash table of entries' numbers, from 1.
};

}  // namespace gangway
