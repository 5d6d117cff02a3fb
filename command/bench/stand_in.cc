#include "stand_in.h"

#include <sys/resource.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "key_table.h"
#include "loop.h"
#include "natives.h"
#include "poll_functions.h"
#include "segment_base.h"
#include "text.h"

namespace gangway::bench {
namespace {

using Start = FieldPath::Start;

constexpr int kWord = sizeof(void*);
constexpr LayoutField kPollPoints[] = {LayoutField::kNativeStart, LayoutField::kNativeEnd,
                                       LayoutField::kFastStart, LayoutField::kFastEnd};

int* ErrnoLocation() { return &errno; }

// The function of an entry point, unless it is a poll function.
uintptr_t FunctionFor(LayoutField point, const Generator& generator) {
  using enum LayoutField;
  if (point == kErrnoLocation) return reinterpret_cast<uintptr_t>(ErrnoLocation);
  const bool has_token = generator.profile().policy.transition == Transition::kToken;
  const bool is_always_called =
      ((point == kLock || point == kUnlock) && !generator.layout().lock_word) ||
      ((point == kNativeStart || point == kNativeEnd) && has_token);
  return is_always_called ? reinterpret_cast<uintptr_t>(empty_critical_none)
                          : reinterpret_cast<uintptr_t>(counted_slow_path);
}

void CheckStackBang(int32_t bytes) {
  rlimit stack{};
  if (getrlimit(RLIMIT_STACK, &stack) != 0 || static_cast<rlim_t>(bytes) > stack.rlim_cur / 2) {
    throw std::runtime_error("stack_bang is more than half of this stack: raise `ulimit -s`");
  }
}

void StoreWord(uintptr_t address, uintptr_t value) {
  std::memcpy(reinterpret_cast<void*>(address), &value, sizeof value);
}

}  // namespace

StandIn::StandIn(const Profile& profile) : generator_(Must(Generator::CreateForHost(profile))) {
  try {
    CheckStackBang(generator_.layout().stack_bang);
    PlanPointers();
    PlanEntryPoints();
    PlanNumbers();
    PlanStores(generator_.layout().steps.enter, "steps.enter");
    PlanStores(generator_.layout().steps.exit, "steps.exit");
    memory_.Make(generator_.layout().reference_size == 4 && kWord == 8);
  } catch (const std::runtime_error& cause) {
    throw std::runtime_error("cannot stand in for profile " + Quoted(profile.name) + ": " +
                             cause.what());
  }
  if (profile.policy.polls == Polls::kCall) MakePollFunctions();
  generator_ = Must(Generator::CreateForHost(Relocated()));
}

Actors StandIn::actors() const {
  auto pointer = [this](Spot spot) { return reinterpret_cast<void*>(memory_.AddressOf(spot)); };
  return {pointer(thread_), pointer(method_), pointer(object_)};
}

void StandIn::Enter(gangway_code native, const Shape& shape) const {
  const Profile& profile = generator_.profile();
  StoreWord(memory_.AddressOf(fields_.at(LayoutField::kNative)),
            reinterpret_cast<uintptr_t>(native));
  const bool is_raw = profile.policy.references == ReferenceForm::kRaw;
  native_result = shape.result().is_reference() ? memory_.AddressOf(is_raw ? object_ : handle_) : 0;
  if (profile.entry == Entry::kRegisters &&
      std::holds_alternative<Segment>(profile.registers.at(kHostTarget).thread)) {
    SetSegmentBase(kFreeSegment, memory_.AddressOf(thread_));
  }
}

Spot StandIn::StartOf(const FieldPath& path) {
  if (path.start == Start::kThread) return thread_.Plus(path.first);
  if (path.start == Start::kMethod) return method_.Plus(path.first);
  const int64_t word = path.first & ~7;
  if (!globals_.contains(word)) globals_[word] = memory_.NewRecord();
  return globals_[word].Plus(path.first & 7);
}

Spot StandIn::Find(const FieldPath& path, const std::string& user) {
  Spot spot = StartOf(path);
  for (size_t i = 0; i < path.loads; ++i)
    spot = memory_.Follow(spot, user).Plus(path.after_load[i]);
  return spot;
}

// Pointers to known records come first, as other paths may lead through them.
void StandIn::PlanPointers() {
  using enum LayoutField;
  const Layout& layout = generator_.layout();
  memory_.Point(handle_, kWord, object_, "a handle");
  if (layout.Has(kSelf)) memory_.Point(Find(kSelf), kWord, thread_, Name(kSelf));
  if (layout.Has(kDeclaringClass)) {
    memory_.Point(Find(kDeclaringClass), layout.reference_size, object_, Name(kDeclaringClass));
  }
  if (layout.Has(kJniEnv)) {
    const Spot env = Find(kJniEnv);
    if (layout.thread.jni_env_is_pointer) memory_.Follow(env, Name(kJniEnv));
  }
  if (layout.Has(kErrnoAddress)) {
    memory_.Read(memory_.Follow(Find(kErrnoAddress), Name(kErrnoAddress)), sizeof(int));
  }
  memory_.Hold(fields_[kNative] = Find(kNative), 0, Name(kNative));
}

void StandIn::PlanEntryPoints() {
  for (size_t i = 0; i < kLayoutFieldCount; ++i) {
    const auto field = static_cast<LayoutField>(i);
    if (!generator_.layout().Has(field) || !IsEntryPoint(field)) continue;
    memory_.Hold(fields_[field] = Find(field), FunctionFor(field, generator_), Name(field));
  }
}

// Each starts with the value that lets a stub pass.
void StandIn::PlanNumbers() {
  using enum LayoutField;
  const Layout& layout = generator_.layout();
  auto start = [&](LayoutField field, int size, uint32_t value) {
    fields_[field] = layout.Has(field) ? Find(field) : memory_.NewRecord();
    memory_.Start(fields_[field], size, value, Name(field));
  };
  for (const LayoutField field : {kException, kTopFrame}) start(field, kWord, 0);
  for (const LayoutField field : {kFlags, kBarrierFlag, kSavedErrno, kLocalCookie, kLocalTop}) {
    start(field, 4, 0);
  }
  for (const StubStep& poll : layout.steps.poll) {
    const std::string user = "`" + ToString(poll) + "` in steps.poll";
    const Spot spot = Find(poll.address, user);
    poll.kind == StubStep::Kind::kAnyBit ? memory_.Write(spot, 4, user)
                                         : memory_.Start(spot, 4, poll.value.first, user);
  }
  start(kState, 4, layout.runnable_state);
  start(kLockId, 4, 1);
  if (layout.lock_word) memory_.Start(object_.Plus(*layout.lock_word), 4, 0, "lock_word");
  if (layout.array_length) memory_.Read(object_.Plus(*layout.array_length), 4);
}

void StandIn::PlanStores(const StubSteps& steps, const std::string& key) {
  for (const StubStep& step : steps) {
    const std::string user = "`" + ToString(step) + "` in " + key;
    memory_.Write(Find(step.address, user), step.kind == StubStep::Kind::kStore ? kWord : 4, user);
    PlanValue(step.value, user);
  }
}

// What a value's last load gives is only stored, so it may be anything.
void StandIn::PlanValue(FieldPath value, const std::string& user) {
  constexpr int64_t kNearStack = 256;
  if (value.loads == 0) return;
  --value.loads;
  if (value.start == Start::kFrame && value.first == 0 && value.loads != 0) {
    Spot spot = method_.Plus(value.after_load[0]);
    for (size_t i = 1; i < value.loads; ++i)
      spot = memory_.Follow(spot, user).Plus(value.after_load[i]);
    memory_.Read(spot, kWord);
  } else if (value.start <= Start::kNumber) {
    memory_.Read(Find(value, user), kWord);
  } else if (value.loads != 0 || std::abs(value.first) > kNearStack) {
    throw std::runtime_error(user + " depends on what the runtime keeps in its stack");
  }
}

void StandIn::MakePollFunctions() {
  auto address = [this](LayoutField field) { return memory_.AddressOf(fields_.at(field)); };
  for (const LayoutField point : kPollPoints) {
    functions_.push_back(PollFunction(point, generator_.layout(),
                                      generator_.profile().policy.transition,
                                      address(LayoutField::kState), address(LayoutField::kFlags)));
    StoreWord(address(point), functions_.back().entry());
  }
}

// An address that was not planned belongs to a field that no downcall reads.
Profile StandIn::Relocated() const {
  auto moved = [this](FieldPath path) {
    const auto global = globals_.find(path.first & ~7);
    if (path.start != Start::kNumber || global == globals_.end()) return path;
    path.first = static_cast<int64_t>(memory_.AddressOf(global->second.Plus(path.first & 7)));
    return path;
  };
  Profile profile = generator_.profile();
  Layout& layout = *(kWord == 8 ? profile.layout64 : profile.layout32);
  for (size_t i = 0; i < kLayoutFieldCount; ++i) {
    const auto field = static_cast<LayoutField>(i);
    layout.Set(field, moved(layout.Find(field)));
  }
  for (StubSteps* steps : {&layout.steps.enter, &layout.steps.poll, &layout.steps.exit}) {
    for (const StubStep& step : std::exchange(*steps, {})) {
      Must(steps->Add({step.kind, moved(step.address),
                       step.value.loads == 0 ? step.value : moved(step.value)}));
    }
  }
  if (profile.entry == Entry::kRegisters) {
    auto* segment = std::get_if<Segment>(&profile.registers.at(kHostTarget).thread);
    if (segment) *segment = kFreeSegment;
  }
  return profile;
}

}  // namespace gangway::bench
