// What the generator refuses, and the orderings that no emulator can show.
#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <random>

#include <gangway/generator.h>

namespace gangway {
namespace {

constexpr Register Core(int number) { return Register::Core(number); }

template <typename T>
void ExpectRefused(const Result<T>& result, const std::string& cause) {
  ASSERT_FALSE(result) << cause;
  EXPECT_NE(result.error().message.find(cause), std::string::npos) << result.error().message;
}

TEST(Generator, RefusesAProfileThatWouldGiveWrongCode) {
  auto expect = [](const char* name, const char* cause,
                   const std::function<void(Profile&)>& spoil) {
    Profile profile = *BundledProfile(name);
    ASSERT_TRUE(Generator::Create(profile, Target::kArm64));
    spoil(profile);
    ExpectRefused(Generator::Create(profile, Target::kArm64), cause);
  };
  expect("host", "add a layout64", [](Profile& p) { p.layout64.reset(); });
  expect("host", "overlaps thread.flags", [](Profile& p) { p.layout64->thread.state = 8; });
  expect("host", "poll_mask: no flag", [](Profile& p) { p.layout64->poll_mask = 0; });
  expect("host", "could look tagged", [](Profile& p) { p.layout64->handle_tag_mask = 8; });
  expect("host", "out of reach", [](Profile& p) { p.layout64->method.native = 4096; });
  expect("host-jit", "add registers.arm64", [](Profile& p) { p.registers.erase(Target::kArm64); });
  expect("host-jit", "natives may change x9",
         [](Profile& p) { p.registers[Target::kArm64].thread = Core(9); });
  expect("art-like", "poll_mask: covers", [](Profile& p) { p.layout64->poll_mask = ~0U; });
  expect("art-like", "hook_mask: covers", [](Profile& p) { p.layout64->hook_mask = ~1U; });
}

#ifdef __SANITIZE_ADDRESS__
constexpr int kStubsOfAGenerator = 25;  // Each takes fifty times as long there.
#else
constexpr int kStubsOfAGenerator = 150;
#endif

// A generator keeps its assembler from one stub to the next.
TEST(Generator, WhatItGeneratedBeforeChangesNothing) {
  std::mt19937 random(1);
  auto pick = [&](std::initializer_list<const char*> from) {
    return from.begin()[random() % from.size()];
  };
  for (const Target target : kTargets) {
    for (int variant = 0; variant < 18; ++variant) {
      Profile profile = *BundledProfile(BundledProfileNames()[variant % 3]);
      profile.entry = static_cast<Entry>(variant / 3 % 3);
      if (variant >= 9) profile.policy.spill_preserved = !profile.policy.spill_preserved;
      const Generator used = *Generator::Create(profile, target);
      for (int i = 0; i < kStubsOfAGenerator; ++i) {
        std::string descriptor = "(";
        for (size_t n = random() % 10; n > 0; --n)
          descriptor += pick({"I", "B", "J", "F", "D", "[I"});
        descriptor.append(")").append(pick({"V", "Z", "B", "J", "D", "[I"}));
        const Shape shape = *Shape::Of(
            descriptor, {static_cast<Kind>(random() % 2), random() % 2 == 0, random() % 8 == 0,
                         random() % 8 == 0 && profile.name != "art-like"});
        ASSERT_TRUE(*used.Stub(shape) == *Generator::Create(profile, target)->Stub(shape))
            << Name(target) << ' ' << variant << ' ' << Name(shape);
      }
    }
  }
}

TEST(Generator, RefusesACallSiteThatWouldGiveWrongCode) {
  const Generator generator = *Generator::Create(*BundledProfile("host"), Target::kArm);
  const Shape shape = *Shape::Of("(J)I", {});
  auto expect = [&](const char* cause, const std::function<void(CallSite&)>& spoil) {
    CallSite site{Core(9),
                  Place::In(Core(4)),
                  {Place::In(Core(0)), Place::Pair(Core(2), Core(3))},
                  Place::In(Core(0))};
    ASSERT_TRUE(generator.Inline(shape, site));
    spoil(site);
    ExpectRefused(generator.Inline(shape, site), cause);
  };
  expect("has 1 arguments", [](CallSite& s) { s.arguments.pop_back(); });
  expect("that C functions preserve", [](CallSite& s) { s.thread = Core(12); });
  expect("only on x86", [](CallSite& s) { s.thread = Segment::kFs; });
  expect("the method has no place", [](CallSite& s) { s.method = {}; });
  expect("argument 1 needs a pair", [](CallSite& s) { s.arguments[1] = Place::In(Core(2)); });
  expect("own frame space", [](CallSite& s) { s.arguments[0] = Place::Slot(0); });
  expect("lacks or reserves", [](CallSite& s) { s.arguments[0] = Place::In(Core(13)); });
  expect("overwrite the thread", [](CallSite& s) { s.result = Place::In(Core(9)); });
  expect("needs a shared stub", [](CallSite& s) { s.specialization.native = 0x1000; });
  expect("only a primitive", [](CallSite& s) { s.specialization = {0, {{0, 0}}, 0x1000}; });
}

TEST(Generator, RefusesACallSiteThatWouldBreakApplesChainOfFrames) {
  const Shape shape = *Shape::Of("()I", {.is_static = true});
  const CallSite in_thread{Core(29), Place::In(Core(0)), {}, Place::In(Core(0))};
  const CallSite in_result{Core(19), Place::In(Core(0)), {}, Place::In(Core(29))};
  const Generator elf = *Generator::Create(*BundledProfile("host"), Target::kArm64);
  const Generator apple = *Generator::Create(*BundledProfile("host"), Target::kArm64Apple);
  for (const CallSite& site : {in_thread, in_result}) {
    EXPECT_TRUE(elf.Inline(shape, site));
    ExpectRefused(apple.Inline(shape, site), "keeps for frame records");
  }
}

// A stub with phases is always assembled whole.
TEST(Generator, ACopiedTailIsTheOneThatWouldBeAssembled) {
  constexpr std::array kWords = {"static ", "fast ", "static errno ", "c ", "c critical errno "};
  constexpr std::array kLetters = {"Z", "B", "I", "J", "F", "D", "[I"};
  constexpr std::array kTypes = {"bool", "u32", "i64", "f32", "{f32, f32}", "{i8[3]}", "{i64[9]}"};
  std::mt19937 random(1);
  for (const Target target : kTargets) {
    for (const Entry entry : {Entry::kC, Entry::kRegisters, Entry::kArray, Entry::kPointers}) {
      Profile profile = *BundledProfile("host-jit");
      profile.entry = entry;
      const Result<Generator> generator = Generator::Create(profile, target);
      for (int i = 0; generator && i < 80; ++i) {
        std::string line = kWords.at(random() % kWords.size());
        const bool is_c = line[0] == 'c';
        auto type = [&] { return (is_c ? kTypes : kLetters).at(random() % kTypes.size()); };
        line.append("(").append(type()).append(is_c ? ", " : "").append(type());
        const Shape shape = *Shape::Parse(line.append(is_c ? ") -> " : ")").append(type()));
        CodeBlob whole = *generator->StubWithPhases(shape);
        whole.phases.clear();
        // The first has the tail of another shape, or leaves its own for the second.
        ASSERT_EQ(*generator->Stub(shape), whole) << line;
        ASSERT_EQ(*generator->Stub(shape), whole) << line;
      }
    }
  }
}

// The 4 bytes at each instruction boundary of one phase of a normal stub.
std::vector<uint32_t> PhaseOf(Target target, Transition transition, std::string_view name) {
  Profile profile = *BundledProfile("host");
  profile.policy.transition = transition;
  const CodeBlob blob = *Generator::Create(profile, target)->StubWithPhases(*Shape::Of("()V", {}));
  const auto phase = std::ranges::find(blob.phases, name, &Phase::name);
  std::vector<uint32_t> words;
  if (phase == blob.phases.end()) return words;
  for (uint32_t at = phase[0].code_offset; at < phase[1].code_offset;) {
    std::memcpy(&words.emplace_back(), &blob.code[at], 4);
    const bool is_short = IsThumb(target) ? (words.back() & 0xffff) < 0xe800
                                          : target == Target::kRiscv64 && (words.back() & 3) != 3;
    at += is_short ? 2 : 4;
  }
  return words;
}

// The encodings are the Arm Architecture Reference Manual's.
bool IsDmbIsh(uint32_t word) { return word == 0x8f5bf3bf; }
bool IsThumbStore(uint32_t word) { return (word & 0xf800) == 0x6000 || (word & 0xfff0) == 0xe840; }
bool IsStlrOrStlxr(uint32_t word) { return (word & 0xff608000) == 0x88008000; }
bool IsLdar(uint32_t word) { return (word & 0xfffffc00) == 0x88dffc00; }

TEST(Ordering, LeavingTheRunnableStateReleases) {
  for (const Transition transition :
       {Transition::kMembarrier, Transition::kFence, Transition::kCas}) {
    SCOPED_TRACE(Name(transition));
    const std::vector<uint32_t> thumb = PhaseOf(Target::kArm, transition, "transition to native");
    const auto store = std::ranges::find_if(thumb, IsThumbStore);
    ASSERT_NE(store, thumb.end());
    EXPECT_TRUE(std::any_of(thumb.begin(), store, IsDmbIsh));
    EXPECT_TRUE(std::ranges::any_of(PhaseOf(Target::kArm64, transition, "transition to native"),
                                    IsStlrOrStlxr));
  }
}

TEST(Ordering, UnderFenceTheSuspendCheckCannotPassTheStoreAndAcquires) {
  auto phase = [](Target target, const char* name) {
    return PhaseOf(target, Transition::kFence, name);
  };
  const std::vector<uint32_t> thumb = phase(Target::kArm, "transition to runnable");
  EXPECT_TRUE(std::any_of(std::ranges::find_if(thumb, IsThumbStore), thumb.end(), IsDmbIsh));
  EXPECT_TRUE(std::ranges::any_of(phase(Target::kArm, "suspend check"), IsDmbIsh));
  EXPECT_TRUE(std::ranges::any_of(phase(Target::kArm64, "transition to runnable"), IsStlrOrStlxr));
  EXPECT_TRUE(std::ranges::any_of(phase(Target::kArm64, "suspend check"), IsLdar));
}

// The accesses and fences of a phase, with the encodings of the RISC-V Instruction Set Manual.
std::string RiscvOrderOf(Transition transition, const char* phase) {
  std::string order;
  for (const uint32_t word : PhaseOf(Target::kRiscv64, transition, phase)) {
    if ((word & 0x707f) == 0x2003 || (word & 0xe003) == 0x4000) order += "lw; ";
    if ((word & 0x707f) == 0x2023 || (word & 0xe003) == 0xc000) order += "sw; ";
    if ((word & 0xf800707f) == 0x1000202f) order += "lr.w; ";
    if ((word & 0xfa00707f) == 0x1a00202f) order += "sc.w.rl; ";
    if (word == 0x0230000f) order += "fence r, rw; ";
    if (word == 0x0310000f) order += "fence rw, w; ";
    if (word == 0x0330000f) order += "fence rw, rw; ";
  }
  return order;
}

TEST(Ordering, RiscvHasTheFencesThatTheManualArguesFor) {
  using enum Transition;
  EXPECT_EQ(RiscvOrderOf(kMembarrier, "transition to native"), "fence rw, w; sw; ");
  EXPECT_EQ(RiscvOrderOf(kFence, "transition to native"), "fence rw, w; sw; ");
  EXPECT_EQ(RiscvOrderOf(kCas, "transition to native"), "lr.w; sc.w.rl; ");
  EXPECT_EQ(RiscvOrderOf(kFence, "transition to runnable"), "sw; fence rw, rw; ");
  EXPECT_EQ(RiscvOrderOf(kCas, "transition to runnable"), "lr.w; sc.w.rl; fence rw, rw; ");
  EXPECT_EQ(RiscvOrderOf(kFence, "suspend check"), "lw; fence r, rw; ");
  EXPECT_EQ(RiscvOrderOf(kCas, "suspend check"), "lw; fence r, rw; ");
}

}  // namespace
}  // namespace gangway
