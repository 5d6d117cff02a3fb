#include "layout_check.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

namespace gangway {
namespace {

// Every backend can reach this far from a register.
constexpr int32_t kLargestOffset = (1 << 23) - 1;
// ARM jumps through a method's fields when it has no register to spare.
constexpr int32_t kLargestMethodOffset = 4088;
constexpr int32_t kSmallestMethodOffset = -248;

const char* If(bool condition, const char* reason) { return condition ? reason : nullptr; }

class LayoutChecker {
 public:
  LayoutChecker(ProfileChecker& checker, const Profile& profile, const Layout& layout, int word)
      : checker_(checker),
        profile_(profile),
        policy_(profile.policy),
        layout_(layout),
        word_(word),
        prefix_("layout" + std::to_string(8 * word) + '.') {}

  void Check() {
    CheckReferenceSize();
    if (checker_.fault) return;
    CheckThread();
    CheckEntryPoints();
    CheckUpcalls();
    CheckMethod();
    CheckMasks();
    CheckChoices();
    CheckSteps("steps.enter", layout_.steps.enter);
    CheckSteps("steps.poll", layout_.steps.poll);
    CheckSteps("steps.exit", layout_.steps.exit);
  }

 private:
  using enum LayoutField;
  using Start = FieldPath::Start;

  struct Placed {
    std::string_view name;
    FieldPath record;  // The field's path without its last offset.
    int64_t offset;
    int size;
  };

  void Require(bool holds, std::string_view key, const std::string& otherwise) {
    if (!holds) checker_.Require(false, prefix_ + std::string(key), otherwise);
  }
  bool Has(LayoutField field) const { return layout_.Has(field); }
  bool SharesWord() const { return Has(kState) && layout_.Find(kState) == layout_.Find(kFlags); }

  void CheckOffset(std::string_view key, int64_t at, int alignment,
                   int32_t lowest = -kLargestOffset, int32_t highest = kLargestOffset) {
    if (at < lowest || at > highest) {
      Require(false, key,
              "out of reach: use an offset from " + std::to_string(lowest) + " to " +
                  std::to_string(highest));
    }
    CheckAlignment(key, at, alignment);
  }

  void CheckAlignment(std::string_view key, int64_t at, int alignment) {
    if (at % alignment == 0) return;
    Require(false, key,
            "misaligned: use a multiple of " + std::to_string(alignment) + ", not " +
                std::to_string(at));
  }

  void CheckPath(std::string_view key, const FieldPath& path, int alignment) {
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

  void CheckAddress(std::string_view key, const FieldPath& path, int size, bool from_thread,
                    bool from_method) {
    const bool is_number = path.start == Start::kNumber;
    Require(is_number || (from_thread && path.start == Start::kThread) ||
                (from_method && path.start == Start::kMethod),
            key,
            !from_method   ? "start its path at thread or a number"
            : !from_thread ? "start its path at method or a number"
                           : "start its path at thread, method or a number");
    Require(!is_number || path.first != 0, key,
            "starts at address 0: for an offset, start at thread or method");
    CheckPath(key, path, size);
  }

  // Two fields are known to share a record only if the same path leads to it.
  void Place(std::string_view name, FieldPath path, int size) {
    if (checker_.fault) return;
    const int64_t at = path.last();
    path.loads == 0 ? path.first = 0 : path.after_load[path.loads - 1] = 0;
    for (const Placed& other : placed_) {
      const uint64_t distance = static_cast<uint64_t>(at) - static_cast<uint64_t>(other.offset);
      const bool overlaps = std::cmp_less(distance, other.size) || std::cmp_less(-distance, size);
      if (!overlaps || other.record != path) continue;
      Require(false, name,
              "overlaps " + std::string(other.name) + ", which has " + std::to_string(other.size) +
                  " bytes at " + std::to_string(other.offset) + ": move one of them");
    }
    placed_.push_back({name, path, at, size});
  }

  // `needed_by` is null for a field that may be left out.
  void Need(std::string_view key, bool is_there, const char* needed_by) {
    if (is_there || !needed_by) return;
    Require(false, key, std::string("missing, but ") + needed_by + ": add its offset");
  }

  void Field(LayoutField field, int size, const char* needed_by = nullptr) {
    const std::string_view key = Name(field);
    Need(key, Has(field), needed_by);
    if (!Has(field)) return;
    Require(!layout_.OffsetOf(field) || !layout_.paths[static_cast<size_t>(field)], key,
            "has both an offset and a path: keep one");
    const FieldPath path = layout_.Find(field);
    const bool in_method = key.starts_with("method.");
    if (in_method && path.start == Start::kMethod && path.loads == 0) {
      CheckOffset(key, path.first, size, kSmallestMethodOffset, kLargestMethodOffset);
    }
    CheckAddress(key, path, size, !in_method, in_method || key.starts_with("entry_points."));
    Place(key, path, size);
  }

  void CheckReferenceSize() {
    const int32_t size = layout_.reference_size;
    if (size == 0) {
      Require(!Has(kJniEnv) && !Has(kDeclaringClass), "reference_size",
              "missing, but methods need it: add it as 4 or as a pointer's size");
    } else {
      Require(size == 4 || size == word_, "reference_size",
              word_ == 8 ? "use 4 or 8" : "use 4 on 32-bit targets");
    }
  }

  bool UsesSegment() const {
    return profile_.entry == Entry::kRegisters &&
           std::ranges::any_of(profile_.registers, [&](const auto& entry) {
             return PointerSize(entry.first) == word_ &&
                    std::holds_alternative<Segment>(entry.second.thread);
           });
  }

  const char* WhyFlags() const {
    if (policy_.hooks) return "hooks need it";
    if (Has(kCriticalDetour)) return "nothing else leads to `critical_detour`";
    return If(Has(kSuspend) && policy_.polls == Polls::kInline && layout_.steps.poll.empty(),
              "nothing else leads to `suspend`");
  }

  void CheckThread() {
    const bool swaps = policy_.transition == Transition::kCas;
    const char* const eager =
        If(policy_.local_frames == LocalFrames::kEager, "eager local frames need it");
    Field(kJniEnv, word_);
    Field(kFlags, 4, WhyFlags());
    // A plain store to a shared word would wipe out the flags.
    if (!swaps || !SharesWord()) {
      Field(
          kState, 4,
          If(swaps || layout_.returning_state, "`cas` transitions and a returning state need it"));
    }
    Field(kException, word_,
          If(Has(kDeliverException) || Has(kExceptionExit),
             "nothing else leads to `deliver_exception` or `exception_exit`"));
    Field(kTopFrame, word_);
    const Offset& self = layout_.thread.self;
    Need("thread.self", self.has_value(), If(UsesSegment(), "a thread behind a segment needs it"));
    if (self) {
      CheckOffset("thread.self", *self, word_);
      Place("thread.self", {Start::kThread, *self}, word_);
    }
    Field(kLockId, 4, If(layout_.lock_word.has_value(), "a lock word needs it"));
    Field(kErrnoAddress, word_);
    Field(kSavedErrno, 4);
    Field(kLocalCookie, 4, eager);
    Field(kLocalTop, 4, eager);
    Field(kBarrierFlag, 4, If(Has(kReadBarrier), "nothing else leads to `read_barrier`"));
  }

  void CheckEntryPoints() {
    const bool calls = policy_.polls == Polls::kCall;
    const bool swaps = policy_.transition == Transition::kCas;
    const char* const transitions = If(calls || swaps || policy_.transition == Transition::kToken,
                                       "`cas` and `token` transitions and `call` polls need it");
    Field(kSuspend, word_,
          If(Has(kFlags) || !layout_.steps.poll.empty() || calls || swaps,
             "flags, polls and `cas` transitions need it"));
    Field(kLeave, word_,
          If(Has(kSuspend) && (policy_.local_frames == LocalFrames::kLazy || policy_.hooks),
             "lazy local frames and hooks need it"));
    Field(kDeliverException, word_);
    Field(kDecodeHandle, word_, If(layout_.handle_tag_mask != 0, "tagged handles need it"));
    Field(kLock, word_, If(Has(kUnlock) || layout_.lock_word, "`unlock` and a lock word need it"));
    Field(kUnlock, word_, If(Has(kLock), "`lock` needs it"));
    Field(kMethodEntry, word_, If(policy_.hooks, "hooks need it"));
    Field(kNativeStart, word_, transitions);
    Field(kNativeEnd, word_, transitions);
    Field(kFastStart, word_, If(calls, "`call` polls need it"));
    Field(kFastEnd, word_, If(calls, "`call` polls need it"));
    Field(kReadBarrier, word_, If(Has(kBarrierFlag), "a barrier flag needs it"));
    Field(kExceptionExit, word_);
    Field(kCriticalDetour, word_);
  }

  void CheckUpcalls() {
    Field(kTopUpcall, word_,
          If(Has(kStackLimit) || Has(kStackOverflow) || Has(kUncaught),
             "the other fields of upcalls need it"));
    Field(kStackLimit, word_, If(Has(kStackOverflow), "nothing else leads to `stack_overflow`"));
    Field(kStackOverflow, word_, If(Has(kStackLimit), "a stack limit needs it"));
    Field(kUncaught, word_);
  }

  void CheckMethod() {
    Field(kDeclaringClass, layout_.reference_size);
    Field(kNative, word_, "every profile needs it");
    Field(kResolve, word_);
    if (layout_.lock_word) CheckOffset("lock_word", *layout_.lock_word, 4);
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
    for (const auto& [key, mask] :
         {std::pair{"poll_mask", l.poll_mask}, {"hook_mask", l.hook_mask}}) {
      Require((mask & state_bits) == 0, key,
              "covers bits of the state, which shares the word: keep only the flags' bits");
    }
    if (l.handle_tag_mask == 0) return;
    Require(std::cmp_less(l.handle_tag_mask, l.reference_size), "handle_tag_mask",
            "an argument's handle could look tagged: use only bits below reference_size");
    Require(policy_.references != ReferenceForm::kRaw, "handle_tag_mask",
            "raw references are never decoded: leave it out");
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
    CheckOffset("stack_bang", layout_.stack_bang, word_, 0);
    const int64_t slot = std::abs(int64_t{layout_.array_slot_size});
    Require(slot == 4 || slot == 8, "array_slot_size", "use 4 or 8, or -4 or -8");
    Require(!Has(kCriticalDetour) || profile_.entry == Entry::kRegisters, Name(kCriticalDetour),
            "only the `registers` entry has a detour: use that entry, or leave it out");
  }

  void CheckSteps(std::string_view key, const StubSteps& steps) {
    const bool wants_polls = &steps == &layout_.steps.poll;
    for (const StubStep& step : steps) {
      if (checker_.fault) return;
      Require(step.is_poll() == wants_polls, key,
              wants_polls ? "write a poll, with `&` or `!=`" : "write a store, with `=`");
      CheckStep(key, step);
      Require(step.value.start != Start::kProgramCounter ||
                  (&steps == &layout_.steps.enter && step.value.loads == 0),
              key, "store `pc` in steps.enter, and load nothing through it");
      if (checker_.fault) checker_.fault->message.insert(0, "in `" + ToString(step) + "`: ");
    }
  }

  void CheckStep(std::string_view key, const StubStep& step) {
    const bool is_pointer = step.kind == StubStep::Kind::kStore;
    const FieldPath& value = step.value;
    CheckAddress(key, step.address, is_pointer ? word_ : 4, true, true);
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
  const std::string prefix_;
  std::vector<Placed> placed_;
};

}  // namespace

void CheckLayout(ProfileChecker& checker, const Profile& profile, const Layout& layout, int word) {
  LayoutChecker(checker, profile, layout, word).Check();
}

}  // namespace gangway
