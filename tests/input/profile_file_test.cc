#include "profile_file.h"

#include <random>

#include "input_test_support.h"
#include "parser_properties.h"

namespace gangway {
namespace {

// Every key, each with a value of its own, so that two fields cannot be mixed up unseen.
constexpr std::string_view kFull = R"(version = 1
name = "my \"vm\"\\é\n"
entry = "registers"
[policy]
transition = "fence"
polls = "call"
local_frames = "eager"
spill_preserved = true
hooks = false
[layout64]
reference_size = 4
lock_word = 12
poll_mask = 0x8000000f
hook_mask = 0b100
runnable_state = 7
native_state = 9
handle_tag_mask = 3
[layout64.thread]
flags = -4
state = 4
exception = 8
top_frame = 16
jni_env = 24
jni_env_is_pointer = true
self = 32
lock_id = 40
errno_address = 48
saved_errno = 56
local_cookie = 60
local_top = 64
[layout64.entry_points]
suspend = 80
leave = 88
deliver_exception = 96
decode_handle = 104
lock = 112
unlock = 120
method_entry = 128
native_start = 136
native_end = 144
fast_start = 152
fast_end = 160
[layout64.method]
declaring_class = 4
native = 8
resolve = 16
[registers.amd64]
thread = "gs"
method = "rdi"
core_arguments = ["rdx", "RSI"]
float_arguments = ["xmm1"]
preserved = ["r12", "rbx"]
stack_slot_size = 8
stack_offset = 16
slot_for_each_argument = true
even_register_pairs = false
)";

Profile FullProfile() {
  const Layout layout{{-4, 4, 8, 16, 24, 32, 40, 48, 56, 60, 64, true},
                      {80, 88, 96, 104, 112, 120, 128, 136, 144, 152, 160},
                      {4, 8, 16},
                      12,
                      4,
                      0x8000000f,
                      4,
                      7,
                      9,
                      3};
  constexpr auto R = Register::Core;
  const RegisterConvention convention{
      Segment::kGs, R(7), {R(2), R(6)}, {Register::Float(1)}, {R(3), R(12)}, 8, 16, true, false};
  return {.name = "my \"vm\"\\é\n",
          .entry = Entry::kRegisters,
          .policy = {Transition::kFence, Polls::kCall, LocalFrames::kEager, true, false},
          .layout64 = layout,
          .registers = {{Target::kX86_64, convention}}};
}

testing::AssertionResult ReadsAs(std::string_view toml, const Profile& expected) {
  const Result<Profile> profile = ParseProfile(toml, "p.toml");
  if (!profile) return testing::AssertionFailure() << profile.error().message;
  if (*profile == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "read as\n" << ToToml(*profile);
}

std::string Fault(std::string_view toml) {
  const Result<Profile> profile = ParseProfile(toml, "p.toml");
  return profile ? "accepted" : profile.error().message;
}

TEST(ProfileFile, EveryKeyReachesItsField) { EXPECT_TRUE(ReadsAs(kFull, FullProfile())); }

TEST(ProfileFile, PrintedProfilesReadBackEqual) {
  EXPECT_TRUE(ReadsAs(ToToml(FullProfile()), FullProfile()));
  for (const std::string_view name : BundledProfileNames()) {
    const Profile profile = *BundledProfile(name);
    EXPECT_TRUE(ReadsAs(ToToml(profile), profile)) << name;
  }
}

TEST(ProfileFile, PathsAndStepsReachTheirFieldsAndReadBack) {
  const std::string toml = R"(version = 1
name = "own-ways"
[policy]
transition = "token"
local_frames = "none"
references = "raw"
class_root = true
[layout64]
stack_bang = 4096
array_slot_size = -4
array_wide_slots = true
thread = {exception = "[thread+8]-16", barrier_flag = "thread+4"}
method = {native = "[method]"}
steps = {enter = ["thread+24 = sp", "u32 thread+32 = 1"], exit = ["thread+24 = 0"]}
[layout64.entry_points]
native_start = "method+8"
native_end = "0x7f0000001000"
read_barrier = 40
exception_exit = 48
)";
  using Start = FieldPath::Start;
  Layout layout{.thread = {.barrier_flag = 4},
                .entry_points = {.read_barrier = 40, .exception_exit = 48},
                .stack_bang = 4096,
                .array_slot_size = -4,
                .array_wide_slots = true,
                .steps = {.enter = *StubSteps::Parse("thread+24 = sp; u32 thread+32 = 1"),
                          .exit = *StubSteps::Parse("thread+24 = 0")}};
  layout.Set(LayoutField::kException, {Start::kThread, 8, 1, {-16}});
  layout.Set(LayoutField::kNative, {Start::kMethod, 0, 1});
  layout.Set(LayoutField::kNativeStart, {Start::kMethod, 8});
  layout.Set(LayoutField::kNativeEnd, {Start::kNumber, 0x7f0000001000});
  const Profile expected{.name = "own-ways",
                         .policy = {.transition = Transition::kToken,
                                    .local_frames = LocalFrames::kNone,
                                    .references = ReferenceForm::kRaw,
                                    .class_root = true},
                         .layout64 = layout};
  EXPECT_TRUE(ReadsAs(toml, expected));
  EXPECT_TRUE(ReadsAs(ToToml(expected), expected));

  auto fault = [&](std::string_view from, std::string_view to) {
    return Fault(std::string(toml).replace(toml.find(from), from.size(), to));
  };
  EXPECT_TRUE(Has(fault("40\n", "'40'\n"),
                  "p.toml:18: layout64.entry_points.read_barrier: '40' starts too low"));
  EXPECT_TRUE(Has(fault("[method]", "[method"), "p.toml:13: layout64.method.native: cannot read"));
  EXPECT_TRUE(Has(fault("+32", "+34"),
                  "p.toml:14: layout64.steps.enter: in `u32 thread+34 = 1`: misaligned"));
}

TEST(ProfileFile, ATransitionThatIsLeftOutHasAFence) {
  std::string toml(kFull);
  const std::string_view line = "transition = \"fence\"";
  EXPECT_TRUE(ReadsAs(toml.erase(toml.find(line), line.size()), FullProfile()));
}

TEST(ProfileFile, AsWindowsSavesIt) {
  std::string crlf = "\xef\xbb\xbf";
  for (const char c : kFull) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_TRUE(ReadsAs(crlf, FullProfile()));

  const Profile host = *BundledProfile("host");
  std::string utf16 = "\xff\xfe";
  for (const char c : ToToml(host)) utf16 += {c, '\0'};
  EXPECT_TRUE(ReadsAs(utf16, host));
}

TEST(ProfileFile, AFaultHasItsLineAndItsRemedy) {
  struct Case {
    std::string_view from, to, message;
  };
  const Case cases[] = {
      {"version = 1", "", "1: version is missing: start the file with version = 1"},
      {"version = 1", "new = 1\nversion = 2", "2: version: this Gangway reads version 1, and 2"},
      {"version = 1", "version = '1'", "1: version: write the number 1, not the text '1'"},
      {"name =", "# name =", "1: name: it is missing"},
      {"\\n\"", "\\u0000\"", "2: name: it takes text with no zero character"},
      {"\"fence\"", "fence", "5: not valid TOML at column"},
      {"\"fence\"", "'fense'",
       R"(5: policy.transition: it takes text, one of membarrier, fence, cas, token, not)"},
      {"hooks = false", "hooks = 'no'", "9: policy.hooks: it takes true or false"},
      {"hooks = false", "hooks = false\nhooks = true", "10: not valid TOML"},
      {"[policy]", "[polcy]", "4: unknown key 'polcy': did you mean 'policy'?"},
      {"[policy]", "[[policy]]", "4: policy: write the table [policy], not an array"},
      {"[policy]", "['layout64.thread']", "4: unknown key 'layout64.thread'"},
      {"[policy]", "['']", "4: unknown key ''"},
      {"top_frame", "Top-Frame",
       "22: unknown key 'Top-Frame' in [layout64.thread]: did you mean 'top_frame'?"},
      {"top_frame", "poll_mask",
       "22: unknown key 'poll_mask' in [layout64.thread]: it belongs in [layout64]"},
      {"hooks", "entry", "9: unknown key 'entry' in [policy]: it belongs at the top level"},
      {"resolve", "colour", "46: unknown key 'colour' in [layout64.method]: the nearest is"},
      {"state = 4", "state = 4.0", "20: layout64.thread.state: it takes an offset"},
      {"state = 4", "state = 0x100000004",
       "20: layout64.thread.state: it takes an offset of 32 bits, or a path, not 4294967300"},
      {"0x8000000f", "-1",
       "13: layout64.poll_mask: it takes a number in the range 0 to 4294967295"},
      {"amd64", "mips", "47: registers: unknown target 'mips'"},
      {"[registers.amd64]", "[registers.amd64]\n[registers.x86_64]", "48: registers: two tables"},
      {"\"rdi\"", "'edi'", "49: registers.x86_64.method: x86_64 has no register 'edi'"},
      {"[\"xmm1\"]", "1", "51: registers.x86_64.float_arguments: it takes a list"},
      {"\"r12\"", "12",
       "52: registers.x86_64.preserved: it takes a list of registers' names, not a list with 12"},
      {"\"r12\"", "'rbx'", "52: registers.x86_64.preserved: rbx is there twice"},
      {"preserved = [", "# [", "47: registers.x86_64.preserved: it is missing"},
      // FindFault's keys, turned into lines.
      {"top_frame = 16", "top_frame = 8", "22: layout64.thread.top_frame: overlaps"},
      {"top_frame = 16", "top_frame = 20", "22: layout64.thread.top_frame: misaligned"},
      {"suspend = 80", "", "31: layout64.entry_points.suspend: missing"},
      {"\"rdx\"", "'rdi'", "50: registers.x86_64.core_arguments: rdi is in `method` already"},
  };
  for (const auto& [from, to, message] : cases) {
    const std::string toml = std::string(kFull).replace(kFull.find(from), from.size(), to);
    EXPECT_TRUE(Has(Fault(toml), "p.toml:" + std::string(message)));
  }
  EXPECT_TRUE(Has(Fault("version =\u00a01"), "no-break space"));
  EXPECT_TRUE(Has(Fault("version = 1\nname = 'n'"), "p.toml:1: layout64: missing"));
}

TEST(ProfileFile, AKeyOfEndlessPartsIsRefused) {
  auto key = [](int dots) {
    std::string toml = "version = 1\n";
    for (int i = 0; i < dots; ++i) toml += "a.";
    return toml + "a = 1";
  };
  EXPECT_TRUE(Has(Fault(key(4096)), "unknown key 'a'"));
  EXPECT_TRUE(Has(Fault(key(400'000)), "more dots than the limit"));
}

TEST(ProfileFile, DamageIsRefusedInOneLineOrReadsBack) {
  constexpr std::string_view kCharacters = "[]{}.,=\"'#\\\n\r -_0189axe\x01\xc3";
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  int accepted = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string toml(kFull);
    for (int n = 0; n <= i % 2; ++n) {
      const size_t at = random() % toml.size();
      const size_t removed = random() % 3;
      toml.replace(at, removed, 1, kCharacters[random() % kCharacters.size()]);
    }
    if (const Result<Profile> profile = ParseProfile(toml, "p.toml")) {
      ++accepted;
      ASSERT_TRUE(ReadsAs(ToToml(*profile), *profile)) << toml;
    } else {
      ASSERT_EQ(Refusal(profile.error().message).broken_property, "") << toml;
      ASSERT_TRUE(profile.error().message.starts_with("p.toml:")) << profile.error().message;
    }
  }
  EXPECT_GT(accepted, 30);
}

using LoadingProfiles = InScratchFolder;

TEST_F(LoadingProfiles, ABundledNameComesBeforeAFile) {
  Write("host", kFull);
  EXPECT_TRUE(*LoadProfile("host") == *BundledProfile("host"));
  EXPECT_TRUE(*LoadProfile("./host") == FullProfile());
}

TEST_F(LoadingProfiles, NamesWhatCannotBeRead) {
  EXPECT_EQ(LoadProfile("hots").error().message,
            "profile 'hots': cannot open it: No such file or directory; use host, host-jit, "
            "art-like, plain, or the path of a TOML file");
  EXPECT_EQ(LoadProfile(".").error().message, ".: cannot read it: Is a directory");
  EXPECT_EQ(LoadProfile("/dev/zero").error().message,
            "/dev/zero: it is larger than the limit of 1 MiB");
}

}  // namespace
}  // namespace gangway
