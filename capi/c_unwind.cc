// Unwind tables for code that lies in a runtime's own code space.
#include <algorithm>
#include <utility>

#include "c_errors.h"
#include "c_objects.h"
#include "platform.h"
#include "unwind_tables.h"

namespace gangway {
namespace {

static_assert(GANGWAY_UNWIND_FRAME_SIZE == static_cast<int>(UnwindEvent::Kind::kFrameSize) &&
              GANGWAY_UNWIND_SAVED == static_cast<int>(UnwindEvent::Kind::kSaved) &&
              GANGWAY_UNWIND_RESTORED == static_cast<int>(UnwindEvent::Kind::kRestored) &&
              GANGWAY_UNWIND_RETURN_SIGNED == static_cast<int>(UnwindEvent::Kind::kReturnSigned));

bool IsEncodable(const UnwindEvent& event, Target target) {
  switch (event.kind) {
    case UnwindEvent::Kind::kFrameSize: return event.value >= 0 && event.value % 4 == 0;
    case UnwindEvent::Kind::kSaved: return event.value < 0 && event.value % 4 == 0;
    case UnwindEvent::Kind::kRestored: return true;
    case UnwindEvent::Kind::kReturnSigned: return IsaOf(target).signs_returns;
  }
  return false;
}

Result<std::vector<uint8_t>> UnwindTableOf(Target target, const gangway_function& function,
                                           int64_t distance) {
  Result<std::vector<UnwindEvent>> events = FromC(function.unwind, function.unwind_count);
  if (!events) return events.error();
  const auto is_sound = [&](const UnwindEvent& event) {
    return event.code_offset <= function.size && IsEncodable(event, target);
  };
  if (!std::in_range<int32_t>(function.size) || !std::ranges::all_of(*events, is_sound) ||
      !std::ranges::is_sorted(*events, {}, &UnwindEvent::code_offset)) {
    return Error{"unwind events must be in order, within the code, and aligned to 4 bytes"};
  }
  return UnwindTable(target, function.size, *events, distance);
}

}  // namespace

Result<std::vector<UnwindEvent>> FromC(const gangway_unwind_event* events, size_t count) {
  if (count != 0 && !events) return NullArgumentError();
  std::vector<UnwindEvent> converted;
  for (const gangway_unwind_event& event : std::span(events, count)) {
    if (event.what > GANGWAY_UNWIND_RETURN_SIGNED) return Error{"an unwind event is unknown"};
    const Result<Register> reg = FromC(event.reg);
    if (!reg) return reg.error();
    converted.push_back(
        {event.code_offset, static_cast<UnwindEvent::Kind>(event.what), *reg, event.value});
  }
  return converted;
}

}  // namespace gangway

size_t gangway_unwind_table(const gangway_generator* generator, const gangway_function* function,
                            const gangway_unwind_home* home) {
  return gangway::CallFromC<size_t>([&]() -> gangway::Result<size_t> {
    if (!generator || !function || !home) return gangway::NullArgumentError();
    const auto table = gangway::UnwindTableOf(generator->value.target(), *function, home->distance);
    if (!table) return table.error();
    if (home->bytes && table->size() <= home->capacity) std::ranges::copy(*table, home->bytes);
    return table->size();
  });
}
