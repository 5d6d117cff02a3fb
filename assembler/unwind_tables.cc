#include "unwind_tables.h"

#include <algorithm>
#include <limits>

#include "platform.h"
#include "windows_unwind.h"

namespace gangway {
namespace {

std::vector<uint8_t> ExtabEntry(std::span<const UnwindEvent> events) {
  std::vector<uint32_t> words = EncodeEhabi(events);
  if (words.size() == 1) words.push_back(0);  // Outside the index it needs a list of descriptors.
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {bytes, bytes + words.size() * sizeof(uint32_t)};
}

Result<std::vector<uint8_t>> FunctionTable(size_t code_size, std::span<const UnwindEvent> events,
                                           int64_t distance) {
  const auto ranges = EncodeWindowsUnwind(code_size, events);
  if (!ranges) return ranges.error();
  return WindowsFunctionTable(*ranges, static_cast<uint32_t>(std::max<int64_t>(distance, 0)),
                              static_cast<uint32_t>(std::max<int64_t>(-distance, 0)));
}

}  // namespace

Result<std::vector<uint8_t>> UnwindTable(Target target, size_t code_size,
                                         std::span<const UnwindEvent> events, int64_t distance) {
  const UnwindFormat format = PlatformOf(target).unwind_format;
  if (format == UnwindFormat::kEhabi) return ExtabEntry(events);
  // DWARF measures from a field near the table's start.
  constexpr int64_t kReach = std::numeric_limits<int32_t>::max();
  if (distance > kReach || distance < 64 - kReach) {
    return Error{"an unwind table must lie within 2 GiB of its code"};
  }
  if (format == UnwindFormat::kWindows) return FunctionTable(code_size, events, distance);
  return EhFrameTable(target, code_size, events, static_cast<int32_t>(distance));
}

}  // namespace gangway
