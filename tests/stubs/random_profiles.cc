#include "random_profiles.h"

#include <utility>

#include "other_systems.h"
#include "platform.h"

namespace gangway::test {
namespace {

// Shuffles the fields, and spreads them beyond the short encodings on either side of the base.
void PlaceThreadFields(Layout& layout, Random& random) {
  using enum LayoutField;
  std::vector<LayoutField> fields = {kFlags,      kState,       kException, kTopFrame,
                                     kJniEnv,     kSelf,        kLockId,    kErrnoAddress,
                                     kSavedErrno, kLocalCookie, kLocalTop};
  for (size_t i = 0; i < kEntryPointCount; ++i) fields.push_back(static_cast<LayoutField>(i));
  const int32_t stride = random.From(std::array{8, 8, 72, 4104});
  int32_t next = -stride * random.From(std::array{0, 0, 10});
  while (!fields.empty()) {
    const auto field = fields.begin() + random.Below(fields.size());
    layout.Set(*field, {FieldPath::Start::kThread, std::exchange(next, next + stride)});
    fields.erase(field);
  }
}

Layout RandomLayout(const Policy& policy, Random& random) {
  Layout layout;
  PlaceThreadFields(layout, random);
  layout.thread.jni_env_is_pointer = random.OneIn(3);
  layout.method = random.From(
      std::array<MethodLayout, 4>{{{0, 8, 16}, {24, 0, 8}, {-248, 4088, -8}, {4088, -248, 2048}}});
  if (!random.OneIn(4)) layout.lock_word = random.From(std::array{0, 4, -8, 1028});
  layout.reference_size = random.OneIn(2) ? 4 : kWord;
  layout.poll_mask = random.From(std::array{~0U, 7U, 0x10203U});
  layout.hook_mask = random.OneIn(2) ? 2 : layout.poll_mask & ~1U;
  layout.handle_tag_mask = random.From(std::array{0U, 1U, 3U});
  layout.runnable_state = random.From(std::array{0U, 0x43000000U, 0x12340000U});
  layout.native_state = layout.runnable_state != 0 && random.OneIn(2) ? 0 : 0x5c7e0000;
  if (policy.transition == Transition::kCas && random.OneIn(2)) {
    layout.thread.state = layout.thread.flags;
    layout.poll_mask = 7;
    layout.hook_mask = 2;
  }
  return layout;
}

void ChooseFloats(RegisterConvention& convention, RegisterSet& unused, Random& random) {
  const int step = IsThumb(kHostTarget) ? 2 : 1;
  RegisterSet firsts;
  for (const Register reg : unused.floats()) {
    if (reg.number() % step == 0) firsts.Add(reg);
  }
  for (int count = random.Below(9); count > 0; --count) {
    const int first = random.TakeFrom(firsts).number();
    for (int i = 0; i < step; ++i) convention.float_arguments.push_back(Register::Float(first + i));
  }
  for (const Register reg : convention.float_arguments) unused.Remove(reg);
}

RegisterConvention RandomConvention(Target target, Random& random) {
  RegisterConvention convention{.stack_slot_size = random.OneIn(2) ? 4 : 8,
                                .stack_offset = 4 * random.Below(4),
                                .slot_for_each_argument = random.OneIn(2),
                                .even_register_pairs = random.OneIn(2)};
  RegisterSet unused = (CallerSaved() | CalleeSaved()) - KeptForRecords(target);
  if (MayUseSegments(target) && random.OneIn(3)) {
    convention.thread = kWord == 8 ? Segment::kGs : Segment::kFs;
  } else {
    RegisterSet choices = (CalleeSaved() & unused).core();
    convention.thread = random.TakeFrom(choices);
    unused.Remove(std::get<Register>(convention.thread));
  }
  RegisterSet core = unused.core();
  convention.method = random.TakeFrom(core);
  // Two registers must be left to make a handle with.
  for (int count = random.Below(core.size() - 1); count > 0; --count) {
    convention.core_arguments.push_back(random.TakeFrom(core));
  }
  ChooseFloats(convention, unused, random);
  const RegisterSet results = {CoreResult(0), CoreResult(1), kFloatResult, Register::Float(1)};
  for (const Register reg : (core | unused.floats() | KeptForRecords(target)) - results) {
    if (random.OneIn(CalleeSaved().Contains(reg) ? 1 + random.Below(2) : 6)) {
      convention.preserved.Add(reg);
    }
  }
  return convention;
}

Profile RandomProfile(Target target, Random& random, int number) {
  Profile profile{
      .name = "random-" + std::to_string(number),
      .entry =
          random.From(std::array{Entry::kC, Entry::kRegisters, Entry::kRegisters, Entry::kArray}),
      .policy = {.transition = static_cast<Transition>(number % 3),
                 .polls = random.OneIn(4) ? Polls::kCall : Polls::kInline,
                 .local_frames = random.OneIn(2) ? LocalFrames::kLazy : LocalFrames::kEager,
                 .spill_preserved = random.OneIn(3),
                 .hooks = random.OneIn(2)}};
  Layout layout = RandomLayout(profile.policy, random);
  // None of these lengths lies on a mock object's lock word.
  layout.array_length = std::array{8, 12, -16, 4104}[number % 4];
  layout.array_elements = *layout.array_length + std::array{4, 8, 16, 12, 70000}[number % 5];
  (kWord == 8 ? profile.layout64 : profile.layout32) = layout;
  profile.registers[RegistersKey(target)] = RandomConvention(target, random);
  return profile;
}

}  // namespace

std::vector<Profile> TestProfiles(Target target, Random& random, int random_count) {
  std::vector<Profile> profiles;
  for (const std::string_view name : {"host", "host-jit", "art-like"}) {
    for (const Entry entry : {Entry::kC, Entry::kRegisters, Entry::kArray}) {
      profiles.push_back(*BundledProfile(name));
      profiles.back().entry = entry;
    }
  }
  for (int i = 0; i < random_count; ++i) profiles.push_back(RandomProfile(target, random, i));
  return profiles;
}

}  // namespace gangway::test
