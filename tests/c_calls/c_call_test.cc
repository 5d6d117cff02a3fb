// C functions and upcalls, against gcc and clang. For a longer run, set GANGWAY_SEED and
// GANGWAY_COUNT.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "c_case.h"
#include "other_systems.h"
#include "random_choices.h"
#include "random_profiles.h"
#include "stub_objects.h"

// The other architectures run under qemu-user, which has none.
#if defined(__linux__) && (defined(__x86_64__) || defined(__i386__))
#define HAS_SECCOMP
#include "../support/no_executable_memory.h"
#endif

namespace gangway::test {
namespace {

struct CTrial {
  CCall call;
  Kind kind;
  size_t generator;
};

// Beyond every other field, so within a short encoding's reach only in a compact thread.
void AddUpcallFields(Layout& layout, Random& random) {
  int64_t last = 0;
  for (size_t i = 0; i < kLayoutFieldCount; ++i) {
    const FieldPath& path = layout.Find(static_cast<LayoutField>(i));
    if (path.start == FieldPath::Start::kThread) last = std::max(last, path.first);
  }
  const int32_t first = (last + 8) & ~7;
  layout.upcalls = {.top_upcall = first};
  if (random.OneIn(2)) layout.upcalls.uncaught = first + 8;
  if (random.OneIn(3)) return;
  layout.upcalls.stack_limit = first + 16;
  layout.upcalls.stack_overflow = first + 24;
}

std::vector<Generator> DrawGenerators(Target target, Random& random, int random_count) {
  std::vector<Generator> generators;
  for (Profile& profile : TestProfiles(target, random, random_count)) {
    Layout& layout = kWord == 8 ? *profile.layout64 : *profile.layout32;
    if (!layout.upcalls.top_upcall) AddUpcallFields(layout, random);
    if (profile.name.starts_with("random")) DrawSlots(layout, random);
    generators.push_back(Must(Generator::Create(profile, target)));
    if (profile.entry == Entry::kArray) profile.entry = Entry::kPointers;
    if (profile.name.starts_with("random")) DrawPaths(profile, random, true);
    profile.policy.sign_returns = random.OneIn(2);
    profile.policy.frame_records = random.OneIn(2);
    // A convention that gives the frame pointer another role cannot have records.
    if (!Generator::Create(profile, target)) profile.policy.frame_records = false;
    generators.push_back(Must(Generator::Create(profile, target)));
  }
  return generators;
}

// A fixed pointer may become the `thread` parameter. The `c` entry's compiled caller passes it.
CSignature DrawThread(CSignature signature, Entry entry, Random& random) {
  std::vector<CType>& types = signature.arguments;
  const size_t at = std::ranges::find(types, CType(CScalar::kPtr)) - types.begin();
  if (at >= signature.fixed_count.value_or(types.size()) || entry == Entry::kC || random.OneIn(4))
    return signature;
  types.erase(types.begin() + at);
  signature.thread_position = at;
  if (signature.fixed_count) --*signature.fixed_count;
  return signature;
}

struct CShapes {
  Shape down;
  Shape up;
};

CShapes DrawShapes(const CTrial& trial, const Generator& generator, Random& random) {
  const auto& [signature, convention] = trial.call;
  const bool captures_errno = generator.layout().thread.saved_errno && random.OneIn(5);
  const Shape down = Must(
      Shape::Of(DrawThread(signature, generator.profile().entry, random),
                {.kind = trial.kind, .captures_errno = captures_errno, .convention = convention}));
  const Shape up =
      Must(Shape::Of(signature, {.kind = trial.kind == Kind::kCritical ? trial.kind : Kind::kNormal,
                                 .is_upcall = true,
                                 .convention = convention}));
  return {down, up};
}

class CCalls : public testing::TestWithParam<Target> {
 protected:
  CCalls() { tested_target = GetParam(); }
  ~CCalls() override { tested_target = kHostTarget; }

  // Those that the target has. Normal and critical, through each entry of `host`, and under
  // `art-like`'s policies.
  void Pitfalls(std::initializer_list<std::string> signatures) {
    Profile host = *BundledProfile("host");
    for (const Entry entry : {Entry::kC, Entry::kRegisters, Entry::kArray, Entry::kPointers}) {
      host.entry = entry;
      generators_.push_back(Must(Generator::Create(host, GetParam())));
    }
    Profile art = *BundledProfile("art-like");
    AddUpcallFields(kWord == 8 ? *art.layout64 : *art.layout32, random_);
    generators_.push_back(Must(Generator::Create(art, GetParam())));
    std::vector<CTrial> trials;
    for (const std::string& text : signatures) {
      const Shape shape = Must(Shape::Parse("c " + text));
      if (!shape.CheckOn(GetParam())) continue;
      for (size_t i = 0; i < 2 * generators_.size(); ++i) {
        trials.push_back({{shape.signature(), shape.modifiers().convention},
                          i % 2 == 0 ? Kind::kNormal : Kind::kCritical,
                          i / 2});
      }
    }
    Run(trials);
  }

  void Run(const std::vector<CTrial>& trials) {
    // Neighbours with one signature share their functions.
    std::vector<WantedFunctions> wanted;
    std::vector<size_t> functions;
    for (const CTrial& trial : trials) {
      if (wanted.empty() || wanted.back().call != trial.call) wanted.push_back({trial.call, false});
      wanted.back().has_c_entry |= generators_[trial.generator].profile().entry == Entry::kC;
      functions.push_back(wanted.size() - 1);
    }
    std::vector<CLibrary> libraries;
    for (const Library& library : Library::Build(GetParam(), CSource(GetParam(), wanted)))
      libraries.push_back({library});
    for (const auto& [library, exchange] : libraries) {
      EXPECT_EQ(reinterpret_cast<int (*)()>(library.Find("misplaced_field"))(), 0)
          << library.compiler();
    }
    std::deque<GenericStubsOf> generic;
    for (const Generator& generator : generators_) generic.emplace_back(generator, random_);
    objects_ = {};
    for (GenericStubsOf& each : generic) objects_.Want(each);
    std::vector<CShapes> shapes;
    for (const CTrial& trial : trials) {
      const Generator& generator = generators_[trial.generator];
      shapes.push_back(DrawShapes(trial, generator, random_));
      objects_.Want(generator, shapes.back().down);
      objects_.Want(generator, shapes.back().up);
    }
    objects_.Link();
    if (forbid_code_) forbid_code_();
    int failures = 0;
    for (size_t i = 0; i < trials.size() && failures < 12; ++i) {
      try {
        RunTrial(trials[i], shapes[i], generic[trials[i].generator], functions[i], libraries);
      } catch (const std::runtime_error& error) {
        const Profile& profile = generators_[trials[i].generator].profile();
        ADD_FAILURE() << Name(trials[i].call.convention) << ToString(trials[i].call.signature)
                      << ", " << Name(trials[i].kind) << ", profile " << profile.name << ", "
                      << doing_ << ": " << error.what();
        ++failures;
      }
    }
  }

  void RunDrawn(int64_t count, CCall (*draw)(Random&) = DrawCall) {
    generators_ = DrawGenerators(GetParam(), random_, IsAndroid(GetParam()) ? 6 : 40);
    std::vector<CTrial> trials;
    for (int64_t i = 0; i < count; ++i) {
      const size_t generator = random_.Below(random_.OneIn(4) ? 18 : generators_.size());
      trials.push_back({draw(random_), static_cast<Kind>(random_.Below(5) / 2), generator});
    }
    Run(trials);
  }

  Random random_{3};
  std::vector<Generator> generators_;
  void (*forbid_code_)() = nullptr;  // Once the natives are loaded. Only generic stubs run then.

 private:
  // On Windows, a `sysv_abi` function may need the thread's register, or a realigned stack.
  static bool IsRefused(const Generator& generator, const Shape& shape) {
    if (shape.modifiers().convention != CConvention::kSysvAbi || !kIsWindows) return false;
    const Result<CodeBlob> stub = generator.Stub(shape);
    return !stub && stub.error().code == ErrorCode::kUnsupported;
  }

  void RunTrial(const CTrial& trial, const CShapes& shapes, const GenericStubsOf& generic,
                size_t index, std::vector<CLibrary> libraries) {
    const Judges judges = JudgesOf(trial.call);
    std::erase_if(libraries,
                  [&](const CLibrary& one) { return !judges.Has(one.library.compiler()); });
    if (libraries.empty()) return;
    if (!forbid_code_)
      RunStubs(trial, shapes, generators_[trial.generator], nullptr, index, libraries);
    RunStubs(trial, DrawShapes(trial, generic.generator(), random_), generic.generator(), &generic,
             index, libraries);
  }

  void RunStubs(const CTrial& trial, const CShapes& shapes, const Generator& generator,
                const GenericStubsOf* generic, size_t index,
                const std::vector<CLibrary>& libraries) {
    const CSignature& signature = trial.call.signature;
    const Entry entry = generator.profile().entry;
    const std::string which = std::string(Name(entry)) + (generic ? ", generic " : ", ");
    doing_ = which + "generating";
    const Shape& down = shapes.down;
    const Shape& up = shapes.up;
    if (!generic && IsRefused(generator, down)) return;
    const InstalledStub stub = generic ? generic->Prepare(down) : objects_.Get(generator, down);
    const InstalledStub upcall = generic ? generic->Prepare(up) : objects_.Get(generator, up);
    const bool is_bound = !generic && entry != Entry::kC && random_.OneIn(4);
    const InstalledStub bound = is_bound ? Install(generator, down, true) : InstalledStub();
    Scenario slow = Scenario::AllSlow();
    Scenario drawn = Scenario::Draw(random_);
    (random_.OneIn(2) ? slow : drawn).thrower = Scenario::Thrower::kNative;
    for (const Scenario& scenario : {Scenario(), slow, drawn}) {
      CValues values = CValues::Draw(signature, random_);
      if (const std::optional<size_t> thread = down.signature().thread_position) {
        Poke(AddressOf(values.arguments[*thread].data()), MockThread::thread());
      }
      const auto start = [&](const char* way, const Shape& shape, const CLibrary& library) {
        doing_ = which + way + ", " + library.library.compiler() + ", " + scenario.ToString();
        return CCase{generator, shape, trial.call.signature, library, index, values, scenario};
      };
      for (const CLibrary& library : libraries) {
        CallCStub(start("stub", down, library), stub, random_);
        CallBack(start("upcall", up, library), upcall, random_);
      }
      if (generic) continue;
      if (is_bound) CallCStub(start("bound", down, libraries.back()), bound, random_);
      CallCInline(start("inline", down, libraries[random_.Below(libraries.size())]), stub.binder,
                  random_);
    }
  }

  StubObjects objects_;
  std::string doing_;
};

uint64_t Setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

TEST_P(CCalls, Differential) {
  constexpr int64_t kBatch = 2000;
  random_ = Random(Setting("GANGWAY_SEED", 1));
  for (auto left = static_cast<int64_t>(Setting("GANGWAY_COUNT", kBatch)); left > 0;
       left -= kBatch) {
    RunDrawn(std::min(left, kBatch));
  }
}

#ifdef HAS_SECCOMP
TEST_P(CCalls, GenericStubsAgreeWhereNoMemoryCanBecomeExecutable) {
  forbid_code_ = RefuseExecutableMappings;
  EXPECT_EXIT((RunDrawn(400), _Exit(HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), "");
}
#endif

// Every value that goes by address lies at the end of a page, every callee changes its aggregates,
// and every call is also made through a binder, through each slow path and with an exception.
TEST_P(CCalls, AnOddAggregateIsNotTouchedPastItsEnd) {
  Pitfalls({"({u8[3]}, {u8[5]}) -> {u8[7]}", "({u8[7]}, {i16[3]}) -> {u8[3]}", "({u8}) -> {u8[5]}",
            "(packed {u8, f32}, {u8[11]}, packed {f32, f32}) -> {i16[3]}"});
}

TEST_P(CCalls, EveryRegisterOfAResultSurvivesEverySlowPath) {
  Pitfalls({"() -> {f64[4]}", "() -> {i64, f64}", "() -> {i64, i64}", "() -> {longdouble[4]}"});
}

TEST_P(CCalls, ABinderKeepsTheResultsAddressAndTheVectorCount) {
  Pitfalls({"(ptr, ..., f64, i32, f64) -> {i64[5]}", "(longdouble, longdouble) -> {u8[100]}"});
}

TEST_P(CCalls, AnAggregateThatDoesNotFitLeavesTheRegistersToOthers) {
  Pitfalls({"(i64, i64, i64, i64, i64, {i64, i64}, i64)",
            "({f64[2]}, {f64[2]}, {f64[2]}, f64, {f64[2]}, f64)"});
}

TEST_P(CCalls, EightbytesMergeAndAnUnalignedMemberSendsAllToMemory) {
  Pitfalls({"({f32, i32}, packed {u8, i32}, union {f64, i64}) -> {f32, i32}",
            "(packed {u8, f64}) -> packed {u8, u32}"});
}

TEST_P(CCalls, ALongDoubleGoesItsOwnWay) {
  Pitfalls({"(i32, longdouble) -> longdouble", "(i32, union {longdouble, i64}) -> {longdouble}"});
}

TEST_P(CCalls, AnAggregateIsSplitOnlyBeforeTheStackIsUsed) {
  Pitfalls({"(i32, {i32[5]}, i32) -> {i32}", "(i32, {i64[3]}) -> {i32, i32}",
            "({f64[4]}, {f64[4]}, f64, i32, {i32[5]})"});
}

TEST_P(CCalls, AVariadicFunctionFollowsItsOwnRulesEvenForItsResult) {
  Pitfalls(
      {"(f64, ..., f64, i8) -> f64", "({f32[3]}, ..., {f64[2]}) -> {f32[2]}", "(i32, ...) -> f32"});
}

TEST_P(CCalls, AfterAHomogeneousAggregateMissesNoFloatGetsARegister) {
  Pitfalls({"({f32[4]}, {f32[3]}, {f32[2]}, f32) -> {f32[4]}", "({f64[5]}, {i64[3]}) -> {f64[5]}"});
}

// Apple gives each its own size and alignment, but whole words to other aggregates than floats'.
TEST_P(CCalls, SmallArgumentsOnTheStackLeaveTheirNeighboursAlone) {
  const std::string full = "({i64[2]}, {i64[2]}, {i64[2]}, {i64[2]}, {f64[4]}, {f64[4]}, ";
  Pitfalls({full + "i8, bool, u8, i16, u16, i8, i32, i8, f32, i8, longdouble, u8) -> i8",
            full + "i8, {u8[3]}, i8, {f32[3]}, i8, packed {f32, f32}, i16, {i64[3]}, i8)"});
}

TEST_P(CCalls, VariadicArgumentsFollowAFixedOneOnTheStack) {
  Pitfalls({"({i64[2]}, {i64[2]}, {i64[2]}, {i64[2]}, i8, i32, ..., i8, {f32[3]}, i32, f64)",
            "(i32, ..., u16, {u8[3]}, {f64[4]}, {i64[3]}, longdouble, bool) -> {f32[2]}"});
}

// Windows on arm64 sees x0 to x7 as the start of the stack.
TEST_P(CCalls, AVariadicAggregateMayLieInTheLastRegisterAndOnTheStack) {
  const std::string six = "(f32, {f64[2]}, f64, {f32[3]}, ..., ";
  Pitfalls({six + "f64, {f64[2]}, i8) -> {f64[3]}", six + "i8, {u8[9]}, f64) -> f32",
            six + "i8, aligned(16) {i64}, {f32[4]}) -> {f32[2]}", six + "{f64[3]}, complex f64)"});
}

TEST_P(CCalls, ApplesCompilerKeepsThreeRulesOfItsOwnOnX86) {
  Pitfalls({"({f32, unnamed u8:8}, {unnamed u64:64, f64}) -> {f32, unnamed i32:3}",
            "(vector i64[1], {vector u64[1], f32}) -> vector i64[1]",
            "(union {longdouble, i64}, union {union {longdouble, i8}, i64[2]}) -> union "
            "{longdouble, i8}"});
}

// These four are RISC-V's rules.
TEST_P(CCalls, FloatsThatFindNoFloatRegisterTakeIntegerOnes) {
  const std::string seven = "({f64[2]}, {f32[2]}, {f32, f64}, f32, ";
  Pitfalls({seven + "{f32, f32}, {f32}, f32, f64, {f64, i8}, {f32}, f32, f64, f32) -> f32"});
}

TEST_P(CCalls, AFloatAndAnIntegerTakeARegisterEachUnlessInAUnionOrAPointer) {
  Pitfalls(
      {"({i8, f32}, packed {u8, f64}, packed {f32, i16}, {{f64[1]}, bool}) -> packed {u8, f32}",
       "({f64, ptr}, union {f64}, {union {f32}, f32}, {f32, i16[2]}) -> {u32, f64}",
       "({i64[2]}, {i64[2]}, {i64[2]}, i64, packed {u8, f64}, {i32, f32}) -> {f64, ptr}"});
}

TEST_P(CCalls, TwoWordsAreSplitAtTheLastRegisterUnlessVariadicAndAligned) {
  const std::string seven = "({i64[2]}, {i64[2]}, {i64[2]}, i64, ";
  Pitfalls({seven + "longdouble, i8, longdouble)", seven + "{u8[11]}, i32)",
            seven + "..., longdouble, i32)",
            "(i32, ..., longdouble, i32, {longdouble}, {i64[2]})"});
}

TEST_P(CCalls, AnUnsignedIntIsPassedAsCompilersExpect) {
  Pitfalls({"(u32, u32, u32, u32, u32, u32, u32, u32, u32, u16, i8, u32) -> u32"});
}

// On Windows an argument uses up a register of each class, and a result's address the first.
TEST_P(CCalls, RegistersGoByPosition) {
  Pitfalls({"(f32, i8, f64, long, f32, i8) -> f32", "(f64, ptr, {f32}, f64) -> {i32[3]}"});
}

TEST_P(CCalls, OnlyAnAggregateOfAnIntegersSizeGoesByValue) {
  const std::string sizes = "{u8}, {u8[2]}, {u8[3]}, {f32}, {i16[3]}, {f64}, {f32[3]}, {f64[2]}";
  Pitfalls({'(' + sizes + ") -> {f64}", "(i32, i32, i32, i32, " + sizes + ") -> {f32}"});
}

TEST_P(CCalls, AVariadicFloatIsWhereverTheCalleeLooks) {
  Pitfalls({"(f32, f64, ..., f64, longdouble, f64) -> f64", "(ptr, ..., f64, f64) -> {u8[3]}"});
}

TEST_P(CCalls, AllOfAVectorSurvivesABinderAndEverySlowPath) {
  const std::string four = "vector f32[4], vector i64[2], {vector u8[16]}, vector f64[2]";
  Pitfalls({'(' + four + ", " + four + ", " + four + ") -> vector f32[4]",
            "(f32, vector f32[2], f32, {vector f32[4][2]}) -> {vector i32[4][4]}",
            "(i32, ..., vector f32[4], i32, vector f32[4]) -> vector i16[8]",
            "(f128, i32, f128) -> f128"});
}

TEST_P(CCalls, ACopyOfAnOverAlignedAggregateIsAligned) {
  Pitfalls({"(i32, aligned(128) {i64[9]}, i32, aligned(32) {u8[70]}) -> aligned(64) {u8}",
            "(aligned(32) {f64[4]}, aligned(64) {vector f32[4][4]}) -> aligned(32) {f64[4]}",
            "(aligned(16) {f32[4]}, ..., aligned(32) {i32}) -> aligned(16) {f32[4]}"});
}

TEST_P(CCalls, OnlyTheAlignmentOfMembersChoosesAnEvenRegister) {
  Pitfalls({"(i32, packed aligned(8) {u64}, i32)",
            "(i32, aligned(16) {i64}, i32, {i64 aligned(16)})",
            "(i32, {i32 aligned(8)}, i32) -> aligned(16) {f32}"});
}

TEST_P(CCalls, AWideIntegerIsNeverSplitOrMisaligned) {
  const std::string five = "(i64, i64, i64, i64, i64, ";
  Pitfalls({five + "i128, i64, u128) -> i128", five + "i64, i64, i128, i64)",
            "(i32, ..., i128, {u128})"});
}

TEST_P(CCalls, AComplexNumberIsNotAlwaysAStructureOfTwo) {
  Pitfalls({"(complex f32) -> complex f32", "(complex f64, i32) -> complex f64",
            "(complex longdouble) -> complex longdouble",
            "({complex f32}, {complex f32, f32}) -> {complex f64}",
            "(complex f16, f16) -> complex f16", "(complex f128) -> complex f128"});
}

TEST_P(CCalls, HalvesGoWhereFloatsDo) {
  Pitfalls({"(f16, i32, f16, {f16[3]}, {f16, i16}, {f16[4]}, {f16[4]}, f16, f16) -> f16",
            "(f16, ..., f16) -> {f16[3]}"});
}

TEST_P(CCalls, WhatHasNoBitsTakesNoRegister) {
  Pitfalls(
      {"(i32, {}, i32) -> {}", "({{}, f32}, {f32, u32:0, f32}, {f64, u8[0]}) -> {f32, {}, f32}"});
  // There each compiler leaves the psABI for one of these, so neither judges them together.
  if (kIsRiscv) Pitfalls({"({{}, f32}, {f32, u32:0, f32})", "({f64, u8[0]}) -> {f32, {}, f32}"});
}

TEST_P(CCalls, BitFieldsFollowTheirTargetsRules) {
  Pitfalls(
      {"({u8, u32:0, u8}, {u8:3, unnamed u64:5, u16:9}, {f32, i32:20}) -> {u32:3, u32:0, i8:5}",
       "(packed {u8:7, u32:31}, packed(2) {u8, u64:60}) -> packed(2) {u8, i64}"});
}

TEST_P(CCalls, AnotherConventionKeepsWhatEachSideExpects) {
  const std::string other = IsThumb(kHostTarget) ? "aapcs" : kIsWindows ? "sysv_abi" : "ms_abi";
  Pitfalls({other + "(i32, f64, {f32, f32}, {f64, f64}, i64, f32, i8, i8) -> {f64, f64}",
            other + "(f64, ..., f64, i32) -> f64", other + "({f32[3]}, {f64}) -> {f64}"});
}

TEST_P(CCalls, LargeAggregatesAndManyArguments) {
  std::string most = "({i16[3]}";
  for (size_t i = 1; i < 255; ++i) most += i % 2 == 0 ? ", {f32, u8[9]}" : ", f64";
  Pitfalls({"(i32, i32, i32, {u8[5001]}, i32) -> {u8[4099]}", most + ") -> i8"});
}

INSTANTIATE_TEST_SUITE_P(Targets, CCalls, testing::ValuesIn(RunnableTargets()));

#if defined(__linux__) && (defined(__x86_64__) || defined(__i386__))
// Only what Android passes in its own way, since its other stubs are Linux's.
class AndroidCalls : public CCalls {
 protected:
  static CCall DrawOwnCall(Random& random) {
    for (;;) {
      CCall call = DrawCall(random);
      const std::string text = ToString(call.signature);
      const char* const own = random.OneIn(2) ? "longdouble" : kWord == 8 ? "unnamed" : "vector";
      if (text.find(own) != std::string::npos) return call;
    }
  }
};

TEST_P(AndroidCalls, Differential) {
  random_ = Random(Setting("GANGWAY_SEED", 1));
  RunDrawn(static_cast<int64_t>(Setting("GANGWAY_COUNT", 2000) / 8), DrawOwnCall);
}

TEST_P(AndroidCalls, EachDifferenceIsClangs) {
  Pitfalls({"(i32, longdouble) -> longdouble", "(i32, union {longdouble, i64}) -> {longdouble}",
            "(i32, complex longdouble) -> complex longdouble",
            "({f64[2]}, {f64[2]}, {f64[2]}, f64, longdouble, i32, longdouble, f32)",
            "(i32, ..., longdouble, i32, {longdouble}) -> union {longdouble, f64}",
            "({f32, unnamed u32:20}, {unnamed u64:64, i64}, i32) -> {unnamed u64:64, f64}",
            "(i32, {vector f32[4]}, i32, complex f128, ..., i32, {vector f32[4]})"});
}

INSTANTIATE_TEST_SUITE_P(Targets, AndroidCalls,
                         testing::Values(kWord == 8 ? Target::kX86_64Android
                                                    : Target::kX86Android));
#endif

}  // namespace
}  // namespace gangway::test
