#include <gangway/profile.h>

#include "convention.h"
#include "host_layout.h"
#include "text.h"

namespace gangway {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"host", "host-jit", "art-like", "plain"};

constexpr Register R(int number) { return Register::Core(number); }
constexpr Register F(int number) { return Register::Float(number); }
constexpr Register kAx = R(0), kCx = R(1), kDx = R(2), kBx = R(3);
constexpr Register kBp = R(5), kSi = R(6), kDi = R(7);

std::vector<Register> List(Register first, Register last) {
  std::vector<Register> list;
  list.reserve(last.index() - first.index() + 1);
  for (const Register reg : RegisterSet::Range(first, last)) list.push_back(reg);
  return list;
}

// What C functions preserve anyway, so that a stub need save nothing.
RegisterConvention Lean(Target target, Register thread, Register method,
                        std::vector<Register> core_arguments, int float_arguments) {
  const Register first_float = AbiOf(target).c.float_result_register;
  return {.thread = thread,
          .method = method,
          .core_arguments = std::move(core_arguments),
          .float_arguments = List(first_float, F(first_float.number() + float_arguments - 1)),
          .preserved = AbiOf(target).callee_saved - RegisterSet{thread},
          .stack_slot_size = PointerSize(target)};
}

// A target with no convention below must stop the build, whatever the warning flags.
#pragma GCC diagnostic error "-Wswitch"

// The method and the first arguments arrive where a static native wants them.
RegisterConvention HostRegisters(Target target) {
  RegisterConvention lean;
  switch (target) {
    case Target::kX86:
      lean = Lean(target, kSi, kCx, {kAx, kDx, kBx}, 4);
      lean.preserved.Remove(kBx);
      break;
    case Target::kX86_64: return Lean(target, R(15), kSi, {kDx, kCx, R(8), R(9), kDi, R(10)}, 8);
    case Target::kX86_64Windows: return Lean(target, R(15), kDx, {R(8), R(9), kCx, R(10)}, 6);
    case Target::kArm:
    case Target::kArmSoftFp: return Lean(target, R(9), R(1), {R(2), R(3), R(0)}, 16);
    case Target::kArm64:
    case Target::kArm64Apple: return Lean(target, R(19), R(1), List(R(2), R(7)), 8);
    case Target::kRiscv64: return Lean(target, R(9), R(11), List(R(12), R(17)), 8);
  }
  return lean;
}

std::map<Target, RegisterConvention> OnEveryTarget(RegisterConvention (*convention)(Target)) {
  std::map<Target, RegisterConvention> all;
  for (const Target target : kTargets) all[target] = convention(target);
  return all;
}

Profile Host(std::string name, Entry entry) {
  return {std::move(name), entry,         kHostPolicy,
          HostLayout(4),   HostLayout(8), OnEveryTarget(HostRegisters)};
}

// The kinds of field that Android's runtime has, at offsets of Gangway's own choosing.
Layout ArtLikeLayout(int word) {
  Layout layout{.thread = {.flags = 0,
                           .state = 0,
                           .exception = 16,
                           .top_frame = 16 + word,
                           .jni_env = 16 + 2 * word,
                           .self = 16 + 3 * word,
                           .lock_id = 4,
                           .local_cookie = 8,
                           .local_top = 12,
                           .jni_env_is_pointer = true},
                .method = {.declaring_class = 0, .native = 16, .resolve = 16 + word},
                .lock_word = 4,
                .reference_size = 4,
                .poll_mask = 7,
                .native_state = 0x5c000000,
                .handle_tag_mask = 3};
  layout.entry_points = EntryPointsFrom(16 + 4 * word, word);
  return layout;
}

RegisterConvention ArtLikeRoles(Target target) {
  using Set = RegisterSet;
  switch (target) {
    case Target::kX86:
      return {Segment::kFs, kAx, {kCx, kDx, kBx}, List(F(0), F(3)), {kBp, kSi, kDi}};
    case Target::kX86_64Windows:
      return {R(15),
              kDi,
              {kSi, kDx, kCx, R(8), R(9)},
              List(F(0), F(7)),
              Set{kBx, kBp} | Set::Range(R(12), R(14)) | Set::Range(F(12), F(15))};
    case Target::kX86_64:
      return {Segment::kGs,
              kDi,
              {kSi, kDx, kCx, R(8), R(9)},
              List(F(0), F(7)),
              Set{kBx, kBp} | Set::Range(R(12), R(15)) | Set::Range(F(12), F(15))};
    case Target::kArm:
    case Target::kArmSoftFp:
      return {.thread = R(9),
              .method = R(0),
              .core_arguments = List(R(1), R(3)),
              .float_arguments = List(F(0), F(15)),
              .preserved = Set::Range(R(5), R(8)) | Set{R(10), R(11)} | Set::Range(F(16), F(31)),
              .even_register_pairs = true};
    case Target::kRiscv64:
      return {R(9), R(10), List(R(11), R(17)), List(F(10), F(17)),
              AbiOf(target).callee_saved - Set{R(9)}};
    case Target::kArm64Apple:
    case Target::kArm64:
      return {R(19), R(0), List(R(1), R(7)), List(F(0), F(7)),
              Set::Range(R(20), R(29)) | Set::Range(F(8), F(15))};
  }
  return {};
}

RegisterConvention ArtLikeRegisters(Target target) {
  RegisterConvention convention = ArtLikeRoles(target);
  convention.stack_slot_size = 4;
  convention.stack_offset = PointerSize(target);  // Above the caller's method slot.
  convention.slot_for_each_argument = true;
  return convention;
}

Profile ArtLike() {
  return {"art-like",
          Entry::kRegisters,
          {.transition = Transition::kCas,
           .local_frames = LocalFrames::kEager,
           .spill_preserved = true},
          ArtLikeLayout(4),
          ArtLikeLayout(8),
          OnEveryTarget(ArtLikeRegisters)};
}

// It has no thread, so its stubs only call C functions.
Profile Plain() {
  Profile plain{.name = "plain"};
  plain.layout32.emplace().method.native = 0;
  plain.layout64 = plain.layout32;
  return plain;
}

}  // namespace

Result<Profile> BundledProfile(std::string_view name) {
  if (name == "host") return Host("host", Entry::kC);
  if (name == "host-jit") return Host("host-jit", Entry::kRegisters);
  if (name == "art-like") return ArtLike();
  if (name == "plain") return Plain();
  return Error{"unknown profile " + Quoted(name) + ": use plain, host, host-jit or art-like",
               ErrorCode::kNotFound};
}

std::span<const std::string_view> BundledProfileNames() { return kNames; }

}  // namespace gangway
