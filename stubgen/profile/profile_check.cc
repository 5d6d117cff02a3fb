#include "profile_check.h"

#include <utility>
#include <vector>

#include "convention.h"
#include "key_table.h"
#include "layout_check.h"

namespace gangway {
namespace {

class ConventionChecker {
 public:
  ConventionChecker(ProfileChecker& checker, Target target, const RegisterConvention& convention)
      : checker_(checker), target_(target), abi_(AbiOf(target)), convention_(convention) {}

  void Check(const Profile& profile) {
    checker_.Enter("registers", target_);
    CheckThread();
    CheckRoles();
    CheckSlots();
    if (profile.policy.frame_records || abi_.needs_frame_records) {
      Reserve(abi_.frame_pointer, false, "frame records need");
    }
    const std::optional<Layout>& layout = abi_.word() == 8 ? profile.layout64 : profile.layout32;
    if (!layout || profile.entry != Entry::kRegisters || checker_.fault) return;
    CheckDemands(profile.policy, *layout);
  }

 private:
  static constexpr const char* kPreserved = "preserved";

  // Each register has at most one role.
  void Give(Register reg, const char* role, bool is_float) {
    checker_.Require((abi_.caller_saved | abi_.callee_saved).Contains(reg), role,
                     "% is reserved or does not exist: choose another register", reg);
    checker_.Require(reg.is_float() == is_float, role, "% is of the wrong class: use a % register",
                     reg, is_float ? "float" : "core");
    const char* const other = std::exchange(roles_[reg.index()], role);
    checker_.Require(!other, role, "% is in `%` already: give each register one role", reg, other);
  }

  void CheckThread() {
    if (const Register* thread = std::get_if<Register>(&convention_.thread)) {
      Give(*thread, "thread", false);
      checker_.Require(abi_.callee_saved.Contains(*thread), "thread",
                       "natives may change %: use a register such as % that C functions preserve",
                       *thread, abi_.thread);
    } else {
      checker_.Require(abi_.isa().has_segments, "thread", "only x86 has segments: use a register");
      checker_.Require(!abi_.system_owns_segments, "thread",
                       "this system keeps the segments for itself: use a register");
    }
  }

  void CheckRoles() {
    Give(convention_.method, "method", false);
    for (const Register reg : convention_.core_arguments) Give(reg, "core_arguments", false);
    for (const Register reg : convention_.float_arguments) Give(reg, "float_arguments", true);
    for (const Register reg : convention_.preserved) Give(reg, kPreserved, reg.is_float());

    RegisterSet results = {abi_.c.core_results[0], abi_.c.float_result_register};
    if (abi_.word() == 4) results.Add(abi_.c.core_results[1]);
    if (abi_.isa().has_paired_floats) results.Add(Register::Float(1));
    for (const Register reg : (results & convention_.preserved)) {
      checker_.Require(false, kPreserved, "% carries results: remove it", reg);
    }
  }

  void CheckSlots() {
    checker_.Require(convention_.stack_slot_size == 4 || convention_.stack_slot_size == 8,
                     "stack_slot_size", "use 4 or 8");
    const int32_t offset = convention_.stack_offset;
    checker_.Require(offset >= 0 && offset <= 4096 && offset % 4 == 0, "stack_offset",
                     "use a multiple of 4 from 0 to 4096");
    if (!abi_.isa().has_paired_floats) return;
    const std::vector<Register>& floats = convention_.float_arguments;
    for (size_t i = 0; i + 1 < floats.size(); i += 2) {
      checker_.Require(
          floats[i].number() % 2 == 0 && floats[i + 1].number() == floats[i].number() + 1,
          "float_arguments", "list whole d registers: s0, s1, s2, s3, ...");
    }
  }

  // The register must bring nothing into a stub, or else must carry nothing out of it.
  void Reserve(Register reg, bool on_return, const char* what_needs) {
    const char* const role = roles_[reg.index()];
    checker_.Require(!role || convention_.preserved.Contains(reg) != on_return, role,
                     "% %: choose another register", what_needs, reg);
  }

  // What the rest of the profile asks of a convention.
  void CheckDemands(const Policy& policy, const Layout& layout) {
    if (const std::optional<Register>& via = abi_.tail_call) {
      const bool detours = layout.Has(LayoutField::kCriticalDetour);
      if (detours) Reserve(*via, false, "a jump out of a stub needs");
      if (detours || layout.Has(LayoutField::kExceptionExit)) {
        Reserve(*via, true, "a jump out of a stub needs");
      }
    }
    if (policy.roots != RootHome::kCaller || layout.reference_size == 0) return;
    for (const auto& [key, bytes] : {std::pair{"stack_slot_size", convention_.stack_slot_size},
                                     {"stack_offset", convention_.stack_offset}}) {
      checker_.Require(
          bytes % layout.reference_size == 0, key,
          "a root in the caller's slot must be aligned: use a multiple of reference_size");
    }
  }

  ProfileChecker& checker_;
  const Target target_;
  const NativeAbi& abi_;
  const RegisterConvention& convention_;
  std::array<const char*, 64> roles_{};
};

void CheckPolicy(ProfileChecker& checker, const Policy& policy, Entry entry) {
  checker.Enter(kPolicyTable.name);
  for (const LayoutKey& key : kPolicyTable.keys) {
    checker.Require(!key.spell || key.spell(kPolicyTable.At<uint8_t>(&policy, key)) != "unknown",
                    key.name, "not a value of its type: use one that <gangway/layout.h> names");
  }
  checker.Require(policy.transition != Transition::kToken || policy.polls == Polls::kInline,
                  "polls", "a `token` transition is made by calls already: use `inline`");
  checker.Require(
      policy.roots != RootHome::kCaller || entry == Entry::kC || entry == Entry::kRegisters,
      "roots", "only the `c` and `registers` entries have a caller's slots: use `frame`");
  checker.Require(policy.class_root || !policy.methods_move, "class_root",
                  "a class cannot stay in a method that moves: set it to true");
}

}  // namespace

void ProfileChecker::Fail(Word key, const char* otherwise, std::initializer_list<Word> words) {
  if (fault) return;
  ProfileFault& first = fault.emplace();
  if (table_) first.key.append(table_).append(".");
  if (target_) first.key.append(Name(*target_)).append(".");
  Append(key, first.key);
  const Word* word = words.begin();
  for (const char c : std::string_view(otherwise)) {
    c == '%' && word != words.end() ? Append(*word++, first.message) : first.message.push_back(c);
  }
}

void ProfileChecker::Append(const Word& word, std::string& text) const {
  if (const auto* words = std::get_if<const char*>(&word)) text += *words;
  if (const auto* number = std::get_if<int64_t>(&word)) text += std::to_string(*number);
  if (const auto* field = std::get_if<LayoutField>(&word)) text += Name(*field);
  if (const auto* reg = std::get_if<Register>(&word)) text += Name(*target_, *reg);
}

std::optional<ProfileFault> FindFault(const Profile& profile) {
  ProfileChecker checker;
  checker.Require(profile.layout32 || profile.layout64, "layout64",
                  "missing: add layout64, layout32 or both");
  checker.Require(profile.entry != Entry::kRegisters || !profile.registers.empty(), "entry",
                  "`registers` needs a convention: add registers.<target>, or use `c`");
  checker.Require(Name(profile.entry) != "unknown", "entry", "use c, registers, array or pointers");
  CheckPolicy(checker, profile.policy, profile.entry);
  if (profile.layout32) CheckLayout(checker, profile, *profile.layout32, 4);
  if (profile.layout64) CheckLayout(checker, profile, *profile.layout64, 8);
  for (const auto& [target, convention] : profile.registers) {
    ConventionChecker(checker, target, convention).Check(profile);
  }
  return std::move(checker.fault);
}

}  // namespace gangway
