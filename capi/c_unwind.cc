// Unwind tables for code that lies in a runtime's own code space.
#include <algorithm>

#include "c_objects.h"
#include "unwind_tables.h"

namespace gangway {

static_assert(GANGWAY_UNWIND_FRAME_SIZE == static_cast<int>(UnwindEvent::Kind::kFrameSize) &&
              GANGWAY_UNWIND_SAVED == static_cast<int>(UnwindEvent::Kind::kSaved) &&
              GANGWAY_UNWIND_RESTORED == static_cast<int>(UnwindEvent::Kind::kRestored) &&
              GANGWAY_UNWIND_RETURN_SIGNED == static_cast<int>(UnwindEvent::Kind::kReturnSigned));

std::vector<UnwindEvent> FromC(const gangway_unwind_event* events, size_t count) {
  std::vector<UnwindEvent> converted;
  for (const auto& [offset, what, reg, value] : Given(events, count)) {
    if (what > GANGWAY_UNWIND_RETURN_SIGNED) Fail({"an unwind event is unknown"});
    converted.push_back({offset, static_cast<UnwindEvent::Kind>(what), FromC(reg), value});
  }
  return converted;
}

}  // namespace gangway

size_t gangway_unwind_table(const gangway_generator* generator, const gangway_function* function,
                            const gangway_unwind_home* home) {
  using namespace gangway;
  return CallFromC([&] {
    const Target target = Given(generator)->value.target();
    const size_t size = Given(function)->size;
    const std::vector<UnwindEvent> events = FromC(function->unwind, function->unwind_count);
    OrFail(CheckUnwindEvents(target, size, events));
    const std::vector<uint8_t> table = *UnwindTable(target, size, events, Given(home)->distance);
    if (home->bytes && table.size() <= home->capacity) std::ranges::copy(table, home->bytes);
    return table.size();
  });
}
