// The stores and polls that a profile adds.
#include <algorithm>

#include "mock_runtime.h"
#include "mock_values.h"

namespace gangway::test {
namespace {

int StepSize(const StubStep& step) { return step.kind == StubStep::Kind::kStore ? kWord : 4; }

}  // namespace

void MockRuntime::SetUpSteps() {
  for (const StubSteps& stores : {layout_.steps.enter, layout_.steps.exit}) {
    for (const StubStep& step : stores) {
      Poke(paths_.Follow(step.address), uint64_t{kUnwritten} << 32 | kUnwritten, 8);
      paths_.Follow(step.value);
    }
  }
  QuietPolls();
}

void MockRuntime::QuietPolls() {
  for (const auto& [kind, address, value] : layout_.steps.poll) {
    Poke(paths_.Follow(address), kind == StubStep::Kind::kAnyBit ? ~value.first : value.first, 4);
  }
}

// By the flags or by any one poll.
void MockRuntime::RequestSuspension() {
  const StubSteps& polls = layout_.steps.poll;
  const auto count = static_cast<int>(polls.end() - polls.begin());
  const int choice = random_.Below(count + Has(LayoutField::kFlags));
  if (choice == count) return Raise(kSuspendFlag);
  const StubStep& poll = polls.begin()[choice];
  const uintptr_t address = paths_.Follow(poll.address);
  Poke(address, Peek(address, 4) ^ (poll.value.first & -poll.value.first), 4);
}

// Without the field, the first step anchors the frame, perhaps with a tag.
uintptr_t MockRuntime::TopFrame() {
  if (Has(LayoutField::kTopFrame)) return Peek(Field(layout_.thread.top_frame));
  return Peek(paths_.Follow(layout_.steps.enter.begin()->address)) & ~uintptr_t{1};
}

void MockRuntime::CheckEnterSteps(const Machine& machine, const CodeRecords& code) {
  using Start = FieldPath::Start;
  // A fragment's main part comes first, and has the steps.
  const CodeRecords& main = is_called_by_test_ ? code_.front() : code;
  size_t program_counters = 0;
  for (const StubStep& step : layout_.steps.enter) {
    uintptr_t expected = paths_.Follow(step.value);
    if (step.value.start == Start::kFrame) expected += TopFrame();
    if (step.value.start == Start::kStackPointer) expected += machine.sp;
    if (step.value.start == Start::kCaller) expected += caller_sp_;
    if (step.value.start == Start::kProgramCounter) {
      expected += main.start + main.safepoints.at(program_counters++).return_offset + kThumbBit;
    }
    CheckEqual(Peek(paths_.Follow(step.address), StepSize(step)), expected,
               "an enter step's store");
  }
  for (const StubStep& step : layout_.steps.exit) {
    if (std::ranges::count(layout_.steps.enter, step.address, &StubStep::address) != 0) continue;
    CheckEqual(Peek(paths_.Follow(step.address), 4), kUnwritten, "an exit step's place at a call");
  }
}

void MockRuntime::CheckExitSteps() {
  for (const StubStep& step : layout_.steps.exit) {
    const uintptr_t address = paths_.Follow(step.address);
    if (is_critical_) {
      CheckEqual(Peek(address, 4), kUnwritten, "a step's place after a critical call");
      continue;
    }
    CheckEqual(Peek(address, StepSize(step)), paths_.Follow(step.value), "an exit step's store");
    if (StepSize(step) == 4) CheckEqual(Peek(address + 4, 4), kUnwritten, "the word after it");
  }
}

}  // namespace gangway::test
