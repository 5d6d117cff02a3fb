#include "profile_check.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "convention.h"

namespace gangway {
namespace {

// Every backend can reach this far from a register.
constexpr int32_t kLargestOffset = (1 << 23) - 1;
// ARM jumps through a method's fields when it has no register to spare.
constexpr int32_t kLargestMethodOffset = 4088;
constexpr int32_t kSmallestMethodOffset = -248;

// Keeps the first fault.
class Checker {
 public:
  void Require(bool holds, const std::string& key, const std::string& otherwise) {
    if (!holds && !fault) fault = ProfileFault{key, otherwise};
  }

  std::optional<ProfileFault> fault;
};

// The fields of one record, which must be aligned and apart.
class Record {
 public:
  Record(Checker& checker, std::string prefix, int32_t lowest, int32_t highest)
      : checker_(checker), prefix_(std::move(prefix)), lowest_(lowest), highest_(highest) {}

  // `needed_by` is null for a field that may be left out.
  void Field(const std::string& name, const Offset& offset, int size, const char* needed_by) {
    const std::string key = prefix_ + name;
    if (!offset) {
      if (needed_by) {
        checker_.Require(false, key, std::string("missing, but ") + needed_by + ": add its offset");
      }
      return;
    }
    const int64_t at = *offset;
    checker_.Require(at >= lowest_ && at <= highest_, key,
                     "out of reach: use an offset from " + std::to_string(lowest_) + " to " +
                         std::to_string(highest_));
    checker_.Require(
        at % size == 0, key,
        "misaligned: use a multiple of " + std::to_string(size) + ", not " + std::to_string(at));
    for (const Placed& other : placed_) {
      if (at >= other.offset + other.size || other.offset >= at + size) continue;
      checker_.Require(false, key,
                       "overlaps " + other.name + ", which has " + std::to_string(other.size) +
                           " bytes at " + std::to_string(other.offset) + ": move one of them");
    }
    placed_.push_back({name, at, size});
  }

 private:
  struct Placed {
    std::string name;
    int64_t offset;
    int size;
  };

  Checker& checker_;
  const std::string prefix_;
  const int32_t lowest_;
  const int32_t highest_;
  std::vector<Placed> placed_;
};

constexpr const char* kAlways = "every profile needs it";

const char* When(bool condition, const char* reason) { return condition ? reason : nullptr; }

const char* WhyNeeded(EntryPoint entry_point, const Layout& layout, const Policy& policy) {
  const bool calls = policy.polls == Polls::kCall;
  switch (entry_point) {
    case EntryPoint::kLeave:
      return When(policy.local_frames == LocalFrames::kLazy || policy.hooks,
                  "lazy local frames and hooks need it");
    case EntryPoint::kDecodeHandle:
      return When(layout.handle_tag_mask != 0, "tagged handles need it");
    case EntryPoint::kMethodEntry: return When(policy.hooks, "hooks need it");
    case EntryPoint::kNativeStart:
    case EntryPoint::kNativeEnd:
      return When(calls || policy.transition == Transition::kCas,
                  "`cas` transitions and `call` polls need it");
    case EntryPoint::kFastStart:
    case EntryPoint::kFastEnd: return When(calls, "`call` polls need it");
    default: return kAlways;
  }
}

bool UsesSegment(const Profile& profile, int word) {
  return profile.entry == Entry::kRegisters &&
         std::ranges::any_of(profile.registers, [&](const auto& entry) {
           return PointerSize(entry.first) == word &&
                  std::holds_alternative<Segment>(entry.second.thread);
         });
}

void CheckThread(Checker& checker, const std::string& prefix, const Profile& profile,
                 const Layout& layout, int word) {
  const ThreadLayout& t = layout.thread;
  const Policy& policy = profile.policy;
  const char* eager =
      When(policy.local_frames == LocalFrames::kEager, "eager local frames need it");
  Record thread(checker, prefix, -kLargestOffset, kLargestOffset);
  thread.Field("thread.jni_env", t.jni_env, word, kAlways);
  thread.Field("thread.flags", t.flags, 4, kAlways);
  // A plain store to a shared word would wipe out the flags.
  if (!t.state || t.state != t.flags || policy.transition != Transition::kCas) {
    thread.Field("thread.state", t.state, 4, kAlways);
  }
  thread.Field("thread.exception", t.exception, word, kAlways);
  thread.Field("thread.top_frame", t.top_frame, word, kAlways);
  thread.Field("thread.self", t.self, word,
               When(UsesSegment(profile, word), "a thread behind a segment needs it"));
  thread.Field("thread.lock_id", t.lock_id, 4,
               When(layout.lock_word.has_value(), "a lock word needs it"));
  thread.Field("thread.errno_address", t.errno_address, word, nullptr);
  thread.Field("thread.saved_errno", t.saved_errno, 4, nullptr);
  thread.Field("thread.local_cookie", t.local_cookie, 4, eager);
  thread.Field("thread.local_top", t.local_top, 4, eager);
  for (size_t i = 0; i < kEntryPointCount; ++i) {
    const auto entry_point = static_cast<EntryPoint>(i);
    thread.Field("entry_points." + std::string(Name(entry_point)), layout[entry_point], word,
                 WhyNeeded(entry_point, layout, policy));
  }
  const UpcallLayout& u = layout.upcalls;
  thread.Field("upcalls.top_upcall", u.top_upcall, word,
               When(u != UpcallLayout(), "the other fields of upcalls need it"));
  thread.Field("upcalls.stack_limit", u.stack_limit, word,
               When(u.stack_overflow.has_value(), "nothing else leads to `stack_overflow`"));
  thread.Field("upcalls.stack_overflow", u.stack_overflow, word,
               When(u.stack_limit.has_value(), "a stack limit needs it"));
  thread.Field("upcalls.uncaught", u.uncaught, word, nullptr);
}

void CheckValues(Checker& checker, const std::string& prefix, const Policy& policy,
                 const Layout& layout) {
  checker.Require(layout.poll_mask != 0, prefix + "poll_mask",
                  "no flag could ever suspend a thread: set at least one bit");
  checker.Require(layout.runnable_state != layout.native_state, prefix + "native_state",
                  "the same as runnable_state: give the two states different values");
  checker.Require(!policy.hooks || (layout.hook_mask & layout.poll_mask) != 0, prefix + "hook_mask",
                  "hooks need a flag: set a bit that poll_mask has too");
  const bool shares_word = layout.thread.flags == layout.thread.state;
  const uint32_t state_bits = shares_word ? layout.runnable_state | layout.native_state : 0;
  for (const auto& [key, mask] :
       {std::pair{"poll_mask", layout.poll_mask}, {"hook_mask", layout.hook_mask}}) {
    checker.Require((mask & state_bits) == 0, prefix + key,
                    "covers bits of the state, which shares the word: keep only the flags' bits");
  }
  checker.Require(layout.handle_tag_mask < static_cast<uint32_t>(layout.reference_size),
                  prefix + "handle_tag_mask",
                  "an argument's handle could look tagged: use only bits below reference_size");
}

void CheckLayout(Checker& checker, const Profile& profile, const Layout& layout, int word) {
  const std::string prefix = "layout" + std::to_string(8 * word) + '.';
  const bool has_size = layout.reference_size == 4 || layout.reference_size == word;
  checker.Require(has_size, prefix + "reference_size",
                  word == 8 ? "use 4 or 8" : "use 4 on 32-bit targets");
  if (!has_size) return;
  CheckThread(checker, prefix, profile, layout, word);
  Record method(checker, prefix, kSmallestMethodOffset, kLargestMethodOffset);
  method.Field("method.declaring_class", layout.method.declaring_class, layout.reference_size,
               kAlways);
  method.Field("method.native", layout.method.native, word, kAlways);
  method.Field("method.resolve", layout.method.resolve, word, nullptr);
  Record(checker, prefix, -kLargestOffset, kLargestOffset)
      .Field("lock_word", layout.lock_word, 4, nullptr);
  CheckValues(checker, prefix, profile.policy, layout);
}

// Gives each register at most one role.
class Roles {
 public:
  Roles(Checker& checker, Target target, std::string prefix)
      : checker_(checker), abi_(AbiOf(target)), prefix_(std::move(prefix)) {}

  void Give(Register reg, const char* role, std::optional<bool> is_float) {
    const std::string name = Name(abi_.c.target, reg);
    checker_.Require((abi_.caller_saved | abi_.callee_saved).Contains(reg), prefix_ + role,
                     name + " is reserved or does not exist: choose another register");
    checker_.Require(reg.is_float() == is_float.value_or(reg.is_float()), prefix_ + role,
                     name + " is of the wrong class: use a " + (reg.is_float() ? "core" : "float") +
                         " register");
    if (const char* other = std::exchange(roles_[reg.index()], role)) {
      checker_.Require(false, prefix_ + role,
                       name + " is in `" + other + "` already: give each register one role");
    }
  }

 private:
  Checker& checker_;
  const NativeAbi& abi_;
  const std::string prefix_;
  std::array<const char*, 64> roles_{};
};

void CheckRoles(Checker& checker, const std::string& prefix, Target target,
                const RegisterConvention& convention) {
  const NativeAbi& abi = AbiOf(target);
  Roles roles(checker, target, prefix);
  if (const Register* thread = std::get_if<Register>(&convention.thread)) {
    roles.Give(*thread, "thread", false);
    checker.Require(abi.callee_saved.Contains(*thread), prefix + "thread",
                    "natives may change " + Name(target, *thread) + ": use a register such as " +
                        Name(target, abi.thread) + " that C functions preserve");
  } else {
    checker.Require(abi.isa().has_segments, prefix + "thread",
                    "only x86 has segments: use a register");
  }
  roles.Give(convention.method, "method", false);
  for (const Register reg : convention.core_arguments) roles.Give(reg, "core_arguments", false);
  for (const Register reg : convention.float_arguments) roles.Give(reg, "float_arguments", true);
  for (const Register reg : convention.preserved) roles.Give(reg, "preserved", std::nullopt);

  RegisterSet results = {abi.c.core_results[0], Register::Float(0)};
  if (abi.word() == 4) results.Add(abi.c.core_results[1]);
  if (IsaOf(target).has_paired_floats) results.Add(Register::Float(1));
  for (const Register reg : (results & convention.preserved)) {
    checker.Require(false, prefix + "preserved", Name(target, reg) + " carries results: remove it");
  }
}

void CheckFramePointerIsFree(Checker& checker, Target target,
                             const RegisterConvention& convention) {
  const Register pointer = AbiOf(target).frame_pointer;
  const Register* const thread = std::get_if<Register>(&convention.thread);
  const char* role = When(thread && *thread == pointer, "thread");
  if (convention.method == pointer) role = "method";
  if (std::ranges::count(convention.core_arguments, pointer) != 0) role = "core_arguments";
  if (!role) return;
  checker.Require(false, "registers." + std::string(Name(target)) + '.' + role,
                  "frame records need " + Name(target, pointer) + ": choose another register");
}

void CheckRegisters(Checker& checker, Target target, const RegisterConvention& convention) {
  const std::string prefix = "registers." + std::string(Name(target)) + '.';
  CheckRoles(checker, prefix, target, convention);
  checker.Require(convention.stack_slot_size == 4 || convention.stack_slot_size == 8,
                  prefix + "stack_slot_size", "use 4 or 8");
  const int32_t offset = convention.stack_offset;
  checker.Require(offset >= 0 && offset <= 4096 && offset % 4 == 0, prefix + "stack_offset",
                  "use a multiple of 4 from 0 to 4096");
  if (!IsaOf(target).has_paired_floats) return;
  const std::vector<Register>& floats = convention.float_arguments;
  for (size_t i = 0; i + 1 < floats.size(); i += 2) {
    checker.Require(floats[i].number() % 2 == 0 && floats[i + 1].number() == floats[i].number() + 1,
                    prefix + "float_arguments", "list whole d registers: s0, s1, s2, s3, ...");
  }
}

}  // namespace

std::optional<ProfileFault> FindFault(const Profile& profile) {
  Checker checker;
  checker.Require(profile.layout32 || profile.layout64, "layout64",
                  "missing: add layout64, layout32 or both");
  checker.Require(profile.entry != Entry::kRegisters || !profile.registers.empty(), "entry",
                  "`registers` needs a convention: add registers.<target>, or use `c`");
  checker.Require(Name(profile.entry) != "unknown", "entry", "use c, registers, array or pointers");
  if (profile.layout32) CheckLayout(checker, profile, *profile.layout32, 4);
  if (profile.layout64) CheckLayout(checker, profile, *profile.layout64, 8);
  for (const auto& [target, convention] : profile.registers) {
    CheckRegisters(checker, target, convention);
    if (profile.policy.frame_records) CheckFramePointerIsFree(checker, target, convention);
  }
  return checker.fault;
}

}  // namespace gangway
