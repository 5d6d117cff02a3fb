#include "layout_check.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "key_table.h"

namespace gangway {
namespace {

// Every backend can reach this far from a register.
constexpr int32_t kLargestOffset = (1 << 23) - 1;
// ARM jumps through a method's fields when it has no register to spare.
constexpr int32_t kLargestMethodOffset = 4088;
constexpr int32_t kSmallestMethodOffset = -248;

// Two fields are known to share a record only if the same path leads to it.
bool ShareRecord(FieldPath a, FieldPath b) {
  for (FieldPath* path : {&a, &b}) {
    path->loads == 0 ? path->first = 0 : path->after_load[path->loads - 1] = 0;
  }
  return a == b;
}

class LayoutChecker {
 public:
  LayoutChecker(ProfileChecker& checker, const Profile& profile, const Layout& layout, int word)
      : checker_(checker),
        profile_(profile),
        policy_(profile.policy),
        layout_(layout),
        word_(word) {}

  void Check() {
    CheckReferenceSize();
    for (const KeyTable& table : kLayoutTables) {
      for (const LayoutKey& key : table.keys) {
        if (checker_.fault) return;
        if (key.type == LayoutKey::kField && Has(key.field)) CheckField(table, key);
      }
    }
    CheckSuspension();
    CheckPairs();
    CheckMasks();
    CheckChoices();
    CheckSteps("steps.enter", layout_.steps.enter);
    CheckSteps("steps.poll", layout_.steps.poll);
    CheckSteps("steps.exit", layout_.steps.exit);
    if (policy_.methods_move) CheckMovingMethods();
  }

 private:
  using enum LayoutField;
  using Start = FieldPath::Start;
  using Key = ProfileChecker::Word;

  struct Placed {
    uint64_t offset;
    int size;
    LayoutField field;
  };

  void Require(bool holds, Key key, const char* otherwise, auto... words) {
    checker_.Require(holds, key, otherwise, words...);
  }
  std::span<const Placed> placed() const { return std::span(placed_).first(placed_count_); }
  bool Has(LayoutField field) const { return layout_.Has(field); }
  bool Uses(Transition transition) const { return policy_.transition == transition; }
  bool SharesWord() const { return Has(kState) && layout_.Find(kState) == layout_.Find(kFlags); }

  [[gnu::noinline]] void CheckOffset(Key key, int64_t at, int alignment,
                                     int32_t lowest = -kLargestOffset,
                                     int32_t highest = kLargestOffset) {
    Require(at >= lowest && at <= highest, key, "out of reach: use an offset from % to %", lowest,
            highest);
    CheckAlignment(key, at, alignment);
  }

  void CheckAlignment(Key key, int64_t at, int alignment) {
    Require((at & (alignment - 1)) == 0, key, "misaligned: use a multiple of %, not %", alignment,
            at);
  }

  void CheckPath(Key key, const FieldPath& path, int alignment) {
    Require(path && path.start <= Start::kProgramCounter && path.loads <= FieldPath::kMostLoads,
            key, "not a path: make it with FieldPath::Parse");
    if (checker_.fault) return;
    auto alignment_after = [&](size_t loads) { return loads == path.loads ? alignment : word_; };
    if (path.start == Start::kNumber) {
      Require(word_ == 8 || std::in_range<uint32_t>(path.first), key,
              "too large: use a number of 32 bits");
      CheckAlignment(key, path.first, alignment_after(0));
    } else {
      CheckOffset(key, path.first, alignment_after(0));
    }
    for (size_t i = 0; i < path.loads; ++i) {
      CheckOffset(key, path.after_load[i], alignment_after(i + 1));
    }
  }

  void CheckAddress(Key key, const FieldPath& path, int size, bool from_thread, bool from_method) {
    const bool is_number = path.start == Start::kNumber;
    Require(is_number || (from_thread && path.start == Start::kThread) ||
                (from_method && path.start == Start::kMethod),
            key, "start its path at % or a number",
            !from_method   ? "thread"
            : !from_thread ? "method"
                           : "thread, method");
    Require(!is_number || path.first != 0, key,
            "starts at address 0: for an offset, start at thread or method");
    CheckPath(key, path, size);
  }

  void CheckField(const KeyTable& table, const LayoutKey& key) {
    const FieldPath& path = layout_.Find(key.field);
    const int size = key.holds == LayoutKey::k32Bits    ? 4
                     : key.holds == LayoutKey::kPointer ? word_
                                                        : layout_.reference_size;
    if (table.record == Start::kMethod && path.IsOffsetIn(Start::kMethod)) {
      CheckOffset(key.field, path.first, size, kSmallestMethodOffset, kLargestMethodOffset);
    }
    CheckAddress(key.field, path, size, table.record == Start::kThread, table.may_be_in_method);
    // Only a swap can share a word. A plain store of the state would wipe out the flags.
    if (checker_.fault || (key.field == kState && Uses(Transition::kCas) && SharesWord())) return;
    for (const Placed& other : placed()) CheckOverlap(key.field, path, size, other);
    placed_[placed_count_++] = {static_cast<uint64_t>(path.last()), size, key.field};
  }

  void CheckOverlap(Key key, const FieldPath& path, int size, const Placed& other) {
    const uint64_t distance = static_cast<uint64_t>(path.last()) - other.offset;
    if (distance + size - 1 >= static_cast<uint64_t>(size + other.size - 1)) return;
    Require(!ShareRecord(path, layout_.Find(other.field)), key,
            "overlaps %, which has % bytes at %: move one of them", other.field, other.size,
            static_cast<int64_t>(other.offset));
  }

  void CheckReferenceSize() {
    const int32_t size = layout_.reference_size;
    Require(size != 0 || (!Has(kJniEnv) && !Has(kDeclaringClass)), "reference_size",
            "missing, but methods need it: add it as 4 or as a pointer's size");
    Require(size == 0 || size == 4 || size == word_, "reference_size",
            word_ == 8 ? "use 4 or 8" : "use 4 on 32-bit targets");
  }

  [[gnu::noinline]] void Need(LayoutField field, bool is_needed, const char* why) {
    Require(!is_needed || Has(field), field, "missing, but %: add its offset", why);
  }

  void CheckSuspension() {
    const bool calls = policy_.polls == Polls::kCall;
    const bool swaps = Uses(Transition::kCas);
    const bool has_polls = calls || !layout_.steps.poll.empty();
    Need(kFlags, policy_.hooks, "hooks need it");
    Need(kMethodEntry, policy_.hooks, "hooks need it");
    Need(kFlags, Has(kSuspend) && !has_polls, "nothing else leads to `suspend`");
    Need(kState, swaps || layout_.returning_state,
         "`cas` transitions and a returning state need it");
    Need(kSuspend, Has(kFlags) || has_polls || swaps, "flags, polls and `cas` transitions need it");
    Need(kLeave, Has(kSuspend) && policy_.hooks, "hooks need it");
    Require(!Has(kSuspend) || Has(kLeave) || policy_.local_frames != LocalFrames::kLazy, kLeave,
            "missing, but lazy local frames need it: add its offset, or if natives make no local "
            "references set policy.local_frames to \"none\"");
    for (const LayoutField field : {kNativeStart, kNativeEnd}) {
      Need(field, calls || swaps || Uses(Transition::kToken),
           "`cas` and `token` transitions and `call` polls need it");
      Require(!Has(field) || Has(kState) || Has(kSuspend) || Uses(Transition::kToken), field,
              "no stub would call it: set policy.transition to \"token\", or leave it out");
    }
    for (const LayoutField field : {kFastStart, kFastEnd}) {
      Need(field, calls, "`call` polls need it");
    }
  }

  // What only some calls need is left to call_needs.cc. A field that a policy or a mask has turned
  // off is no fault, so that one layout can serve several policies.
  void CheckPairs() {
    static constexpr std::pair<LayoutField, LayoutField> kFirstNeedsSecond[] = {
        {kCriticalDetour, kFlags},
        {kDeliverException, kException},
        {kExceptionExit, kException},
        {kLock, kUnlock},
        {kUnlock, kLock},
        {kReadBarrier, kBarrierFlag},
        {kBarrierFlag, kReadBarrier},
        {kStackLimit, kStackOverflow},
        {kStackOverflow, kStackLimit},
        {kStackLimit, kTopUpcall},
        {kUncaught, kTopUpcall}};
    for (const auto& [user, field] : kFirstNeedsSecond) {
      Require(!Has(user) || Has(field), field, "missing, but % needs it: add its offset", user);
    }
    Need(kNative, true, "every profile needs it");
    Need(kSelf, UsesSegment(), "a thread behind a segment needs it");
    Need(kDecodeHandle, layout_.handle_tag_mask != 0, "tagged handles need it");
    for (const LayoutField field : {kLockId, kLock}) {
      Need(field, layout_.lock_word.has_value(), "a lock word needs it");
    }
    for (const LayoutField field : {kLocalCookie, kLocalTop}) {
      Need(field, policy_.local_frames == LocalFrames::kEager, "eager local frames need it");
    }
  }

  bool UsesSegment() const {
    return profile_.entry == Entry::kRegisters &&
           std::ranges::any_of(profile_.registers, [&](const auto& entry) {
             return PointerSize(entry.first) == word_ &&
                    std::holds_alternative<Segment>(entry.second.thread);
           });
  }

  void CheckMasks() {
    const Layout& l = layout_;
    Require(l.poll_mask != 0, "poll_mask",
            "no flag could ever suspend a thread: set at least one bit");
    Require(l.runnable_state != l.native_state, "native_state",
            "the same as runnable_state: give the two states different values");
    Require(!policy_.hooks || (l.hook_mask & l.poll_mask) != 0, "hook_mask",
            "hooks need a flag: set a bit that poll_mask has too");
    const uint32_t state_bits = SharesWord() ? l.runnable_state | l.native_state : 0;
    Require(((l.poll_mask | l.hook_mask) & state_bits) == 0,
            (l.poll_mask & state_bits) != 0 ? "poll_mask" : "hook_mask",
            "covers bits of the state, which shares the word: keep only the flags' bits");
    Require(l.raw_tag_mask <= 7 && (l.raw_tag_mask & (l.raw_tag_mask + 1)) == 0, "raw_tag_mask",
            "tags are an address's lowest bits: use 1, 3 or 7");
    Require(l.raw_tag_mask == 0 || policy_.references == ReferenceForm::kRaw, "raw_tag_mask",
            "handles are not raw: set policy.references to \"raw\", or use handle_tag_mask");
    if (l.handle_tag_mask == 0) return;
    Require(std::cmp_less(l.handle_tag_mask, l.reference_size), "handle_tag_mask",
            "an argument's handle could look tagged: use only bits below reference_size");
    Require(policy_.references != ReferenceForm::kRaw, "handle_tag_mask",
            "raw references are never decoded: use raw_tag_mask");
  }

  void CheckChoices() {
    if (layout_.returning_state) {
      const auto state = static_cast<uint32_t>(*layout_.returning_state);
      Require(state != layout_.runnable_state && state != layout_.native_state, "returning_state",
              "the same as another state: give it a value of its own, or leave it out");
      Require(policy_.polls == Polls::kInline && policy_.transition <= Transition::kFence,
              "returning_state",
              "only a stub's own store sets it: use `inline` polls, with `fence` or `membarrier`");
    }
    if (layout_.lock_word) CheckOffset("lock_word", *layout_.lock_word, 4);
    if (layout_.array_length || layout_.array_elements) CheckArrays();
    CheckOffset("stack_bang", layout_.stack_bang, word_, 0);
    const int64_t slot = std::abs(int64_t{layout_.array_slot_size});
    Require(slot == 4 || slot == 8, "array_slot_size", "use 4 or 8, or -4 or -8");
    Require(!layout_.array_result_in_slots || layout_.array_slot_size > 0, "array_result_in_slots",
            "it needs slots that run upwards: make array_slot_size positive, or leave this out");
    Require(!Has(kSelf) || layout_.thread.self, kSelf, "it cannot be a path: give its offset");
    Require(!Has(kCriticalDetour) || profile_.entry == Entry::kRegisters, kCriticalDetour,
            "only the `registers` entry has a detour: use that entry, or leave it out");
  }

  void CheckArrays() {
    const int32_t length = layout_.array_length.value_or(0);
    const int32_t elements = layout_.array_elements.value_or(0);
    Require(layout_.array_length && layout_.array_elements && layout_.reference_size != 0,
            !layout_.array_length     ? "array_length"
            : !layout_.array_elements ? "array_elements"
                                      : "reference_size",
            "missing: arrays need array_length, array_elements and reference_size");
    CheckOffset("array_length", length, 4);
    CheckOffset("array_elements", elements, 4);
    Require(length < elements, "array_length", "among the elements: it must come before them");
  }

  // A stub follows these while a collector may be at work, and a binder runs in the native state.
  void CheckMovingMethods() {
    auto avoid_method = [&](Key key, const FieldPath& path) {
      Require(path.start != Start::kMethod, key,
              "methods may move while a stub reads it: start its path at thread or a number");
    };
    for (const LayoutField field : {kSuspend, kNativeEnd}) avoid_method(field, layout_.Find(field));
    for (const StubStep& poll : layout_.steps.poll) avoid_method("steps.poll", poll.address);
    Require(!Has(kResolve), kResolve,
            "methods may move while a binder runs: leave it out, and bind natives beforehand");
  }

  void CheckSteps(const char* key, const StubSteps& steps) {
    const bool wants_polls = &steps == &layout_.steps.poll;
    for (const StubStep& step : steps) {
      if (checker_.fault) return;
      Require(step.is_poll() == wants_polls, key,
              wants_polls ? "write a poll, with `&` or `!=`" : "write a store, with `=`");
      CheckStep(key, step);
      Require(step.value.start != Start::kProgramCounter ||
                  (&steps == &layout_.steps.enter && step.value.loads == 0),
              key, "store `pc` in steps.enter, and load nothing through it");
      if (checker_.fault)
        checker_.fault->message.insert(0, "`: ").insert(0, ToString(step)).insert(0, "in `");
    }
  }

  // A store to another field, such as `top_frame`, may be meant.
  void CheckStore(const char* key, const FieldPath& address, int size) {
    for (const Placed& other : placed()) {
      if (other.field == kFlags || IsEntryPoint(other.field))
        CheckOverlap(key, address, size, other);
    }
  }

  void CheckStep(const char* key, const StubStep& step) {
    const bool is_pointer = step.kind == StubStep::Kind::kStore;
    const FieldPath& value = step.value;
    CheckAddress(key, step.address, is_pointer ? word_ : 4, true, true);
    if (!step.is_poll() && !checker_.fault) CheckStore(key, step.address, is_pointer ? word_ : 4);
    if (is_pointer) return CheckPath(key, value, 1);
    Require(
        value.start == Start::kNumber && value.loads == 0 && std::in_range<uint32_t>(value.first),
        key, "end it with a number of 32 bits");
    Require(step.kind != StubStep::Kind::kAnyBit || value.first != 0, key,
            "it could never hit: set at least one bit");
  }

  ProfileChecker& checker_;
  const Profile& profile_;
  const Policy& policy_;
  const Layout& layout_;
  const int word_;
  std::array<Placed, kLayoutFieldCount> placed_{};
  size_t placed_count_ = 0;
};

}  // namespace

void CheckLayout(ProfileChecker& checker, const Profile& profile, const Layout& layout, int word) {
  checker.Enter(word == 8 ? "layout64" : "layout32");
  LayoutChecker(checker, profile, layout, word).Check();
}

}  // namespace gangway
