#include "unwind_rules.h"

#include <cstring>

#include <gangway/host_target.h>

#include "convention.h"
#include "platform.h"
#include "unwind_tables.h"
#include "windows_unwind.h"

namespace gangway::jit_internal {
namespace {

// An unwinder keeps only the registers that C functions preserve, and may refuse a rule for
// another.
std::vector<UnwindEvent> EventsThatUnwindersNeed(std::span<const UnwindEvent> events) {
  const NativeAbi& abi = AbiOf(kHostTarget);
  std::vector<UnwindEvent> needed(events.begin(), events.end());
  std::erase_if(needed, [&](const UnwindEvent& event) {
    const bool is_for_register =
        event.kind == UnwindEvent::Kind::kSaved || event.kind == UnwindEvent::Kind::kRestored;
    return is_for_register && !abi.callee_saved.Contains(event.reg) && abi.link != event.reg;
  });
  return needed;
}

std::vector<uint8_t> DwarfRules(size_t code_size, std::span<const UnwindEvent> events) {
  constexpr size_t kUsualSize = 256;
  std::vector<uint8_t> frames;
  frames.reserve(kUsualSize);
  AppendCie(kHostTarget, frames);
  const size_t address_field =
      AppendFde({.target = kHostTarget, .unwind = EventsThatUnwindersNeed(events)}, 0, frames);
  // The size follows the address. The blob above has none, as a JIT has yet to write its code.
  const auto size = static_cast<uint32_t>(code_size);
  std::memcpy(&frames[address_field + sizeof(uint32_t)], &size, sizeof(size));
  frames.resize(frames.size() + sizeof(void*));  // The end, which keeps them aligned.
  return frames;
}

std::vector<uint8_t> EhabiRules(std::span<const UnwindEvent> events) {
  std::vector<uint32_t> words =
      EncodeEhabi({.target = kHostTarget, .unwind = {events.begin(), events.end()}});
  if (words.size() == 1) words.push_back(0);  // In .ARM.extab it needs a list of descriptors too.
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {bytes, bytes + words.size() * sizeof(uint32_t)};
}

Result<std::vector<uint8_t>> WindowsRules(size_t code_size, std::span<const UnwindEvent> events) {
  const auto ranges = EncodeWindowsUnwind(code_size, events);
  if (!ranges) return ranges.error();
  return WindowsFunctionTable(*ranges, 0, 0);
}

}  // namespace

Result<std::vector<uint8_t>> EncodeUnwindRules(size_t code_size,
                                               std::span<const UnwindEvent> events) {
  if (events.empty()) return std::vector<uint8_t>();
  switch (PlatformOf(kHostTarget).unwind_format) {
    case UnwindFormat::kDwarf: return DwarfRules(code_size, events);
    case UnwindFormat::kEhabi: return EhabiRules(events);
    case UnwindFormat::kWindows: return WindowsRules(code_size, events);
  }
  __builtin_unreachable();
}

}  // namespace gangway::jit_internal
