#include "text_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <iterator>

#include <utf8cpp/utf8/checked.h>

#include "errors.h"
#include "input_limits.h"

namespace gangway {
namespace {

Result<std::string> FromUtf16(std::string_view bytes, bool is_big_endian) {
  Error malformed{"its UTF-16 is malformed: save it as UTF-8"};
  if (bytes.size() % 2 != 0) return malformed;
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    const auto first = static_cast<uint8_t>(bytes[2 * i]);
    const auto second = static_cast<uint8_t>(bytes[2 * i + 1]);
    units[i] = is_big_endian ? first << 8 | second : second << 8 | first;
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    return malformed;
  }
  return text;
}

}  // namespace

Result<InputFile> InputFile::Open(const std::string& path) {
  FILE* const file = std::fopen(path.c_str(), "rbe");
  if (!file) return ErrnoError("cannot open it", errno);
  return InputFile(file, [](FILE* opened) { return std::fclose(opened); });
}

InputFile InputFile::StandardInput() {
  return {stdin, [](FILE*) { return 0; }};
}

std::optional<uint64_t> InputFile::regular_size() const {
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

Result<std::string> InputFile::ReadAt(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  const ssize_t count = pread(fileno(file_.get()), bytes.data(), size, static_cast<off_t>(offset));
  if (count < 0) return ErrnoError("cannot read it", errno);
  bytes.resize(count);
  return bytes;
}

Result<std::string> InputFile::ReadRest(uint64_t limit) {
  if (const uint64_t size = regular_size().value_or(0); size <= limit) {
    std::string bytes;
    bytes.reserve(size);
    char buffer[1 << 16];
    while (bytes.size() < limit && !std::feof(file_.get())) {
      const size_t wanted = std::min<uint64_t>(sizeof buffer, limit - bytes.size());
      const size_t count = std::fread(buffer, 1, wanted, file_.get());
      if (std::ferror(file_.get())) return ErrnoError("cannot read it", errno);
      bytes.append(buffer, count);
    }
    if (std::fgetc(file_.get()) == EOF) return bytes;
  }
  return Error{"it is larger than the limit of " + SizeText(limit)};
}

Result<std::string_view> DecodeText(std::string_view bytes, std::string& storage) {
  if (bytes.starts_with("\xef\xbb\xbf")) {
    bytes.remove_prefix(3);
  } else if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    Result<std::string> text = FromUtf16(bytes.substr(2), bytes.front() == '\xfe');
    if (!text) return text.error();
    bytes = storage = *std::move(text);
  }
  if (bytes.find('\0') != bytes.npos) {
    return Error{"it has zero bytes, as binary files do: if it is text, save it as UTF-8"};
  }
  return bytes;
}

}  // namespace gangway
