// Reads binary formats without ever leaving the buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gangway/result.h>

namespace gangway {

// Little-endian, for a caller that has checked the size.
inline uint64_t NumberAt(std::string_view bytes, size_t offset, size_t size) {
  uint64_t number = 0;
  while (size-- > 0) number = number << 8 | static_cast<uint8_t>(bytes[offset + size]);
  return number;
}

// What the readers of one file share: its first fault, and how much more work it may cause. After
// a fault every read gives zero, so a parser checks only in its loops and at its end.
class ParseState {
 public:
  // Both formats refer to text and tables by index, so a small file can name a large thing many
  // times over. The allowance keeps time and memory in proportion to the file.
  explicit ParseState(size_t file_size) : allowance_((16 << 20) + uint64_t{32} * file_size) {}

  bool ok() const { return !fault_; }
  const Error& fault() const { return fault_.value(); }

  void Fail(std::string cause) {
    if (ok()) fault_ = Error{std::move(cause)};
  }

  bool Spend(uint64_t bytes) {
    if (bytes > allowance_) {
      Fail("its declarations expand past the limit of 16 MiB plus 32 times its size");
    } else if (bytes > class_allowance_) {
      Fail("one class expands past the limit of 64 MiB");
    } else {
      allowance_ -= bytes;
      class_allowance_ -= bytes;
    }
    return ok();
  }

  void StartNextClass() { class_allowance_ = kClassAllowance; }

 private:
  // A whole class is in memory at once, so padding a file must not buy it more.
  static constexpr uint64_t kClassAllowance = 64 << 20;

  uint64_t allowance_;
  uint64_t class_allowance_ = kClassAllowance;
  std::optional<Error> fault_;
};

class ByteReader {
 public:
  // `what` names the data in the message if it ends too soon.
  ByteReader(std::string_view bytes, const char* what, ParseState& state)
      : rest_(bytes), what_(what), state_(&state) {}

  std::string_view rest() const { return rest_; }

  std::string_view Take(uint64_t size) {
    if (size > rest_.size()) state_->Fail(std::string(what_) + " is cut short");
    if (!state_->Spend(size)) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint32_t Big(size_t size) {
    uint32_t value = 0;
    for (const char byte : Take(size)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

  uint32_t Little(size_t size) {
    const std::string_view bytes = Take(size);
    return static_cast<uint32_t>(NumberAt(bytes, 0, bytes.size()));
  }

  uint32_t Uleb128() {
    uint32_t value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const uint32_t byte = Little(1);
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    state_->Fail(std::string(what_) + " has a number longer than five bytes");
    return 0;
  }

 private:
  std::string_view rest_;
  const char* what_;
  ParseState* state_;
};

}  // namespace gangway
