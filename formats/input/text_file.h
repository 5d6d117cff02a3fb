// Reads files, and the text in them.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <gangway/result.h>

namespace gangway {

// Errors name the cause, and the caller adds the file.
class InputFile {
 public:
  static Result<InputFile> Open(const std::string& path);
  static InputFile StandardInput();

  // Nothing for a pipe or a terminal, which can be read only once.
  std::optional<uint64_t> regular_size() const;

  // At most `size` bytes of a regular file. It leaves the position alone.
  Result<std::string> ReadAt(uint64_t offset, size_t size) const;

  // The rest, unless that is more than `limit` bytes.
  Result<std::string> ReadRest(uint64_t limit);

 private:
  using Closer = int (*)(FILE*);
  InputFile(FILE* file, Closer closer) : file_(file, closer) {}

  std::unique_ptr<FILE, Closer> file_;
};

// The text without its byte-order mark. UTF-16, which Windows tools write with a mark, is converted
// into `storage`.
Result<std::string_view> DecodeText(std::string_view bytes, std::string& storage);

}  // namespace gangway
