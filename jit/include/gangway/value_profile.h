// Profiles that an interpreter fills in, and from which a JIT learns what it may assume.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include <gangway/result.h>

namespace gangway {

// The first call settles the answer for the life of the process. It is yes unless it was set.
bool IsProfilingEnabled();

// Fails if the answer has been settled the other way.
Status SetProfilingEnabled(bool enabled);

// Remembers one value until it sees a second, and is then generic for good. Any number of threads
// may use one at once. What it says is only a prediction, so code that relies on it needs a guard.
//
// A value is a primitive's bits or an object's address. While a thread uses a profile of objects,
// they must not move. With profiling off, every factory returns one profile that is always generic.
class ValueProfile {
 public:
  enum class State : uint8_t { kUninitialized, kSpecialized, kGeneric };

  // What a profile asks of a runtime. None of them is given null, or may let objects move.
  using ClassOf = std::function<const void*(void* object)>;  // A class must never move.
  using Equals = std::function<bool(void* a, void* b)>;
  // A slot that holds the object, and that the collector updates until the slot is released. A
  // weak root turns null when its object dies. If there is no slot, the profile becomes generic.
  using NewRoot = std::function<std::shared_ptr<void* const>(void* object)>;

  // Remembers the class of the objects. Null has none, and makes it generic.
  static std::shared_ptr<ValueProfile> CreateClassProfile(ClassOf class_of);

  // Remembers an address. Objects that can move or die need `new_weak_root`.
  static std::shared_ptr<ValueProfile> CreateIdentityProfile(NewRoot new_weak_root = {});

  // Remembers a primitive by its bits, so a NaN equals itself and the two zeros differ.
  static std::shared_ptr<ValueProfile> CreateEqualityProfile();

  // Remembers the first of a series of equal objects, and keeps it alive while the profile lives.
  static std::shared_ptr<ValueProfile> CreateEqualityProfile(Equals equals, NewRoot new_root);

  ValueProfile(ValueProfile&&) = delete;
  ~ValueProfile();

  void Record(uint64_t value) {
    if (!generic_.load(std::memory_order_relaxed)) Compare(value);
  }
  void RecordAddress(const void* address) { Record(reinterpret_cast<uintptr_t>(address)); }

  State state() const;

  // While it is specialised: the class, the bits, or the object's present address. Nothing if that
  // object has died.
  std::optional<uint64_t> value() const;

 private:
  struct Rules {
    ClassOf class_of;
    Equals equals;
    NewRoot new_root;
  };
  struct Sample;

  explicit ValueProfile(std::unique_ptr<const Rules> rules, bool generic);
  static std::shared_ptr<ValueProfile> Create(Rules rules);
  void Compare(uint64_t value);
  const Sample* OfferFirst(uint64_t value);
  bool Matches(const Sample& sample, uint64_t value) const;

  std::atomic<bool> generic_;
  std::atomic<const Sample*> first_ = nullptr;
  const std::unique_ptr<const Rules> rules_;  // Null if values are only bits.
};

}  // namespace gangway
