#include <gangway/value_profile.h>

#include <cstddef>
#include <new>
#include <string>

namespace gangway {
namespace {

enum class Answer : uint8_t { kUnsettled, kOff, kOn };

std::atomic<Answer> profiling = Answer::kUnsettled;

// Returns the answer that is in force.
bool Settle(bool proposal) {
  Answer answer = profiling.load(std::memory_order_relaxed);
  if (answer == Answer::kUnsettled &&
      profiling.compare_exchange_strong(answer, proposal ? Answer::kOn : Answer::kOff)) {
    return proposal;
  }
  return answer == Answer::kOn;
}

void* AsObject(uint64_t value) { return reinterpret_cast<void*>(static_cast<uintptr_t>(value)); }

}  // namespace

bool IsProfilingEnabled() { return Settle(true); }

Status SetProfilingEnabled(bool enabled) {
  if (Settle(enabled) == enabled) return {};
  return Error{std::string("profiling is already ") + (enabled ? "off" : "on") +
                   ": set it once, before the first profile is created",
               ErrorCode::kBadState};
}

// It never changes once it is published, and lasts as long as its profile.
struct ValueProfile::Sample {
  std::optional<uint64_t> Current() const {
    if (!root) return bits;
    if (!*root) return std::nullopt;
    return reinterpret_cast<uintptr_t>(*root);
  }

  uint64_t bits = 0;
  std::shared_ptr<void* const> root;
};

ValueProfile::ValueProfile(std::unique_ptr<const Rules> rules, bool generic)
    : generic_(generic), rules_(std::move(rules)) {}

ValueProfile::~ValueProfile() { delete first_.load(); }

// A profile only predicts, so one that knows nothing serves when there is no memory for another.
std::shared_ptr<ValueProfile> ValueProfile::Create(Rules rules) {
  try {
    if (IsProfilingEnabled()) {
      const bool has_rules = rules.class_of || rules.equals || rules.new_root;
      return std::shared_ptr<ValueProfile>(new ValueProfile(
          has_rules ? std::make_unique<Rules>(std::move(rules)) : nullptr, /*generic=*/false));
    }
  } catch (const std::bad_alloc&) {
  }
  // It is never destroyed, and has no count for threads to contend on.
  alignas(ValueProfile) static std::byte storage[sizeof(ValueProfile)];
  static auto* const always_generic = new (storage) ValueProfile(nullptr, /*generic=*/true);
  return {std::shared_ptr<void>(), always_generic};
}

std::shared_ptr<ValueProfile> ValueProfile::CreateClassProfile(ClassOf class_of) {
  return Create({.class_of = std::move(class_of)});
}

std::shared_ptr<ValueProfile> ValueProfile::CreateIdentityProfile(NewRoot new_weak_root) {
  return Create({.new_root = std::move(new_weak_root)});
}

std::shared_ptr<ValueProfile> ValueProfile::CreateEqualityProfile() { return Create({}); }

std::shared_ptr<ValueProfile> ValueProfile::CreateEqualityProfile(Equals equals, NewRoot new_root) {
  return Create({.equals = std::move(equals), .new_root = std::move(new_root)});
}

void ValueProfile::Compare(uint64_t value) {
  const bool wants_class = rules_ && rules_->class_of;
  if (wants_class && value == 0) return generic_.store(true, std::memory_order_relaxed);
  if (wants_class) value = reinterpret_cast<uintptr_t>(rules_->class_of(AsObject(value)));
  const Sample* first = first_.load(std::memory_order_acquire);
  if (!first) first = OfferFirst(value);
  if (!first || !Matches(*first, value)) generic_.store(true, std::memory_order_relaxed);
}

// Returns the sample of whichever thread was first, so that no thread's value goes uncompared. Null
// if there is no root or no memory for one.
const ValueProfile::Sample* ValueProfile::OfferFirst(uint64_t value) try {
  auto sample = std::make_unique<Sample>();
  if (rules_ && rules_->new_root && value != 0) {
    sample->root = rules_->new_root(AsObject(value));
    if (!sample->root) return nullptr;
  } else {
    sample->bits = value;
  }
  const Sample* rival = nullptr;
  return first_.compare_exchange_strong(rival, sample.get()) ? sample.release() : rival;
} catch (const std::bad_alloc&) {
  return nullptr;
}

bool ValueProfile::Matches(const Sample& sample, uint64_t value) const {
  const std::optional<uint64_t> known = sample.Current();
  if (known == value) return true;
  return rules_ && rules_->equals && known.value_or(0) != 0 && value != 0 &&
         rules_->equals(AsObject(*known), AsObject(value));
}

ValueProfile::State ValueProfile::state() const {
  if (generic_.load(std::memory_order_relaxed)) return State::kGeneric;
  return first_.load(std::memory_order_acquire) ? State::kSpecialized : State::kUninitialized;
}

std::optional<uint64_t> ValueProfile::value() const {
  if (state() != State::kSpecialized) return std::nullopt;
  return first_.load(std::memory_order_acquire)->Current();
}

}  // namespace gangway
