#include "profile_check.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "convention.h"
#include "layout_check.h"

namespace gangway {
namespace {

// Gives each register at most one role.
class Roles {
 public:
  Roles(ProfileChecker& checker, Target target, std::string prefix)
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
  ProfileChecker& checker_;
  const NativeAbi& abi_;
  const std::string prefix_;
  std::array<const char*, 64> roles_{};
};

void CheckRoles(ProfileChecker& checker, const std::string& prefix, Target target,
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
    checker.Require(!abi.system_owns_segments, prefix + "thread",
                    "this system keeps the segments for itself: use a register");
  }
  roles.Give(convention.method, "method", false);
  for (const Register reg : convention.core_arguments) roles.Give(reg, "core_arguments", false);
  for (const Register reg : convention.float_arguments) roles.Give(reg, "float_arguments", true);
  for (const Register reg : convention.preserved) roles.Give(reg, "preserved", std::nullopt);

  RegisterSet results = {abi.c.core_results[0], abi.c.float_result_register};
  if (abi.word() == 4) results.Add(abi.c.core_results[1]);
  if (IsaOf(target).has_paired_floats) results.Add(Register::Float(1));
  for (const Register reg : (results & convention.preserved)) {
    checker.Require(false, prefix + "preserved", Name(target, reg) + " carries results: remove it");
  }
}

// The key that gives a register something to bring into a stub, or null.
const char* InputRole(const RegisterConvention& convention, Register reg) {
  const Register* const thread = std::get_if<Register>(&convention.thread);
  if (thread && *thread == reg) return "thread";
  if (convention.method == reg) return "method";
  return std::ranges::count(convention.core_arguments, reg) != 0 ? "core_arguments" : nullptr;
}

// What the rest of the profile asks of a convention.
void CheckDemands(ProfileChecker& checker, const Profile& profile, Target target,
                  const RegisterConvention& convention) {
  const std::string prefix = "registers." + std::string(Name(target)) + '.';
  const NativeAbi& abi = AbiOf(target);
  auto reserve = [&](Register reg, const char* role, const char* what_needs) {
    if (!role) return;
    checker.Require(false, prefix + role,
                    what_needs + Name(target, reg) + ": choose another register");
  };
  if (profile.policy.frame_records || abi.needs_frame_records) {
    reserve(abi.frame_pointer, InputRole(convention, abi.frame_pointer), "frame records need ");
  }
  const std::optional<Layout>& layout = abi.word() == 8 ? profile.layout64 : profile.layout32;
  if (!layout || profile.entry != Entry::kRegisters || checker.fault) return;
  if (const std::optional<Register>& via = abi.tail_call) {
    const bool detours = layout->Has(LayoutField::kCriticalDetour);
    if (detours) reserve(*via, InputRole(convention, *via), "a jump out of a stub needs ");
    if ((detours || layout->Has(LayoutField::kExceptionExit)) &&
        convention.preserved.Contains(*via)) {
      reserve(*via, "preserved", "a jump out of a stub needs ");
    }
  }
  if (profile.policy.roots != RootHome::kCaller || layout->reference_size == 0) return;
  for (const auto& [key, bytes] : {std::pair{"stack_slot_size", convention.stack_slot_size},
                                   {"stack_offset", convention.stack_offset}}) {
    checker.Require(
        bytes % layout->reference_size == 0, prefix + key,
        "a root in the caller's slot must be aligned: use a multiple of reference_size");
  }
}

void CheckRegisters(ProfileChecker& checker, Target target, const RegisterConvention& convention) {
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
  ProfileChecker checker;
  checker.Require(profile.layout32 || profile.layout64, "layout64",
                  "missing: add layout64, layout32 or both");
  checker.Require(profile.entry != Entry::kRegisters || !profile.registers.empty(), "entry",
                  "`registers` needs a convention: add registers.<target>, or use `c`");
  checker.Require(Name(profile.entry) != "unknown", "entry", "use c, registers, array or pointers");
  const Policy& policy = profile.policy;
  checker.Require(policy.transition != Transition::kToken || policy.polls == Polls::kInline,
                  "policy.polls", "a `token` transition is made by calls already: use `inline`");
  const bool has_slots = profile.entry == Entry::kC || profile.entry == Entry::kRegisters;
  checker.Require(policy.roots != RootHome::kCaller || has_slots, "policy.roots",
                  "only the `c` and `registers` entries have a caller's slots: use `frame`");
  if (profile.layout32) CheckLayout(checker, profile, *profile.layout32, 4);
  if (profile.layout64) CheckLayout(checker, profile, *profile.layout64, 8);
  for (const auto& [target, convention] : profile.registers) {
    CheckRegisters(checker, target, convention);
    CheckDemands(checker, profile, target, convention);
  }
  return checker.fault;
}

}  // namespace gangway
