#include "unwind_tables.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "platform.h"
#include "windows_unwind.h"

namespace gangway {
namespace {

bool IsSound(const UnwindEvent& event, size_t code_size) {
  if (event.code_offset > code_size) return false;
  switch (event.kind) {
    case UnwindEvent::Kind::kFrameSize: return event.value >= 0 && event.value % 4 == 0;
    case UnwindEvent::Kind::kFrameBase: return event.value >= 0 && !event.reg.is_float();
    case UnwindEvent::Kind::kSaved: return event.value < 0 && event.value % 4 == 0;
    case UnwindEvent::Kind::kRestored:
    case UnwindEvent::Kind::kReturnSigned: return true;
  }
  return false;
}

// DWARF can only toggle that state, and its opcode means something else on other processors.
bool IsSigningSound(Target target, std::span<const UnwindEvent> events) {
  int32_t next = 1;
  for (const UnwindEvent& event : events) {
    if (event.kind != UnwindEvent::Kind::kReturnSigned) continue;
    if (event.value != next || !IsaOf(target).signs_returns) return false;
    next = 1 - next;
  }
  return true;
}

std::vector<uint8_t> ExtabEntry(std::span<const UnwindEvent> events) {
  std::vector<uint32_t> words = EncodeEhabi(events);
  if (words.size() == 1) words.push_back(0);  // Outside the index it needs a list of descriptors.
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {bytes, bytes + words.size() * sizeof(uint32_t)};
}

Result<std::vector<uint8_t>> FunctionTable(Target target, size_t code_size,
                                           std::span<const UnwindEvent> events, int64_t distance) {
  const auto ranges = EncodeWindowsUnwind(target, code_size, events);
  if (!ranges) return ranges.error();
  return WindowsFunctionTable(target, *ranges,
                              static_cast<uint32_t>(std::max<int64_t>(distance, 0)),
                              static_cast<uint32_t>(std::max<int64_t>(-distance, 0)));
}

}  // namespace

Status CheckUnwindEvents(Target target, size_t code_size, std::span<const UnwindEvent> events) {
  auto is_sound = [&](const UnwindEvent& event) { return IsSound(event, code_size); };
  if (!std::in_range<int32_t>(code_size) ||
      !std::ranges::is_sorted(events, {}, &UnwindEvent::code_offset) ||
      !std::ranges::all_of(events, is_sound)) {
    return Error{
        "unwind events must be in order and within the code, with sizes and offsets that are "
        "multiples of 4, and with registers saved below the CFA"};
  }
  if (!IsSigningSound(target, events)) {
    return Error{
        "unwind events must sign the return address and make it plain in turn, and only where the "
        "processor can"};
  }
  return {};
}

Result<std::vector<uint8_t>> UnwindTable(Target target, size_t code_size,
                                         std::span<const UnwindEvent> events, int64_t distance) {
  const UnwindFormat format = PlatformOf(target).unwind_format;
  if (format == UnwindFormat::kEhabi) return ExtabEntry(events);
  // DWARF measures from a field near the table's start.
  constexpr int64_t kReach = std::numeric_limits<int32_t>::max();
  if (distance > kReach || distance < 64 - kReach) {
    return Error{"an unwind table must lie within 2 GiB of its code"};
  }
  if (format == UnwindFormat::kWindows) return FunctionTable(target, code_size, events, distance);
  return EhFrameTable(target, code_size, events, static_cast<int32_t>(distance));
}

}  // namespace gangway
