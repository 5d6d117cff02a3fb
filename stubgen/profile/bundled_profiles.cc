#include <gangway/profile.h>

#include <algorithm>

#include "convention.h"
#include "host_layout.h"
#include "text.h"

namespace gangway {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"host", "host-jit", "art-like", "plain"};

constexpr Register R(int number) { return Register::Core(number); }
constexpr Register F(int number) { return Register::Float(number); }
constexpr int kAx = 0, kCx = 1, kDx = 2, kBx = 3, kBp = 5, kSi = 6, kDi = 7;

// Registers are given by number. By default it preserves what C functions do, so that a stub need
// save nothing. It is out of line since every program with a bundled profile links all its calls.
[[gnu::noinline]] RegisterConvention Roles(Target target,
                                           decltype(RegisterConvention::thread) thread, int method,
                                           std::initializer_list<int> core_arguments,
                                           int float_count, RegisterSet preserved = {}) {
  const NativeAbi& abi = AbiOf(target);
  RegisterConvention roles{.thread = thread,
                           .method = R(method),
                           .core_arguments = std::vector<Register>(core_arguments.size()),
                           .float_arguments = std::vector<Register>(float_count),
                           .preserved = preserved.empty() ? abi.callee_saved : preserved,
                           .stack_slot_size = abi.word()};
  std::ranges::transform(core_arguments, roles.core_arguments.begin(), R);
  for (int i = 0; i < float_count; ++i) {
    roles.float_arguments[i] = F(abi.c.float_result_register.number() + i);
  }
  for (const Register reg : roles.core_arguments) roles.preserved.Remove(reg);
  if (const Register* reg = std::get_if<Register>(&thread)) roles.preserved.Remove(*reg);
  return roles;
}

// An instruction set with no convention below must stop the build, whatever the warning flags.
#pragma GCC diagnostic error "-Wswitch"

// The method and the first arguments arrive where a static native wants them.
RegisterConvention HostRegisters(Target target) {
  switch (IsaOf(target).id) {
    case Isa::kX86: return Roles(target, R(kSi), kCx, {kAx, kDx, kBx}, 4);
    case Isa::kX86_64:
      return AbiOf(target).c.family == &kWin64Family
                 ? Roles(target, R(15), kDx, {8, 9, kCx, 10}, 6)
                 : Roles(target, R(15), kSi, {kDx, kCx, 8, 9, kDi, 10}, 8);
    case Isa::kThumb2: return Roles(target, R(9), 1, {2, 3, 0}, 16);
    case Isa::kAarch64: return Roles(target, R(19), 1, {2, 3, 4, 5, 6, 7}, 8);
    case Isa::kRiscv64: return Roles(target, R(9), 11, {12, 13, 14, 15, 16, 17}, 8);
  }
  return {};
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
                .handle_tag_mask = 3,
                .array_length = 8,
                .array_elements = 12};
  layout.entry_points = EntryPointsFrom(16 + 4 * word, word);
  return layout;
}

RegisterConvention ArtLikeRoles(Target target) {
  using Set = RegisterSet;
  constexpr Set kX86_64Preserved =
      Set{R(kBx), R(kBp)} | Set::Range(R(12), R(15)) | Set::Range(F(12), F(15));
  switch (IsaOf(target).id) {
    case Isa::kX86: return Roles(target, Segment::kFs, kAx, {kCx, kDx, kBx}, 4);
    case Isa::kX86_64:
      return AbiOf(target).system_owns_segments
                 ? Roles(target, R(15), kDi, {kSi, kDx, kCx, 8, 9}, 8, kX86_64Preserved)
                 : Roles(target, Segment::kGs, kDi, {kSi, kDx, kCx, 8, 9}, 8, kX86_64Preserved);
    case Isa::kThumb2:
      return Roles(target, R(9), 0, {1, 2, 3}, 16,
                   Set::Range(R(5), R(11)) | Set::Range(F(16), F(31)));
    case Isa::kAarch64:
      return Roles(target, R(19), 0, {1, 2, 3, 4, 5, 6, 7}, 8,
                   Set::Range(R(20), R(29)) | Set::Range(F(8), F(15)));
    case Isa::kRiscv64: return Roles(target, R(9), 10, {11, 12, 13, 14, 15, 16, 17}, 8);
  }
  return {};
}

RegisterConvention ArtLikeRegisters(Target target) {
  RegisterConvention convention = ArtLikeRoles(target);
  convention.stack_slot_size = 4;
  convention.stack_offset = PointerSize(target);  // Above the caller's method slot.
  convention.slot_for_each_argument = true;
  convention.even_register_pairs = IsaOf(target).has_paired_floats;
  return convention;
}

// It has no thread, so its stubs only call C functions.
Layout PlainLayout(int word) {
  Layout layout;
  layout.method = {.native = 0, .prepared = word};
  return layout;
}

struct Bundled {
  Entry entry;
  Policy policy;
  Layout (*layout)(int word);
  RegisterConvention (*registers)(Target) = nullptr;
};

// In the order of kNames.
constexpr std::array<Bundled, kNames.size()> kBundled = {{
    {Entry::kC, kHostPolicy, HostLayout, HostRegisters},
    {Entry::kRegisters, kHostPolicy, HostLayout, HostRegisters},
    {Entry::kRegisters,
     {.transition = Transition::kCas, .local_frames = LocalFrames::kEager, .spill_preserved = true},
     ArtLikeLayout,
     ArtLikeRegisters},
    {Entry::kC, {}, PlainLayout},
}};

}  // namespace

Result<Profile> BundledProfile(std::string_view name) {
  const size_t index = std::ranges::find(kNames, name) - kNames.begin();
  if (index == kNames.size()) {
    return Error{Quoted(name)
                     .insert(0, "unknown profile ")
                     .append(": use plain, host, host-jit or art-like"),
                 ErrorCode::kNotFound};
  }
  const Bundled& bundled = kBundled[index];
  Profile profile{std::string(name), bundled.entry, bundled.policy, bundled.layout(4),
                  bundled.layout(8)};
  for (const Target target : kTargets) {
    if (bundled.registers)
      profile.registers.try_emplace(RegistersKey(target), bundled.registers(target));
  }
  return profile;
}

std::span<const std::string_view> BundledProfileNames() { return kNames; }

}  // namespace gangway
