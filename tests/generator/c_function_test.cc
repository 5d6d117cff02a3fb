// C types and signatures: their layouts, their text, their limits, and what the generator refuses.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <tuple>

#include <gangway/generator.h>

namespace gangway {
namespace {

template <typename T>
std::string Refusal(const Result<T>& result) {
  return result ? "accepted" : result.error().message;
}

std::string Times(const std::string& text, size_t count) {
  std::string all;
  for (size_t i = 0; i < count; ++i) all += text;
  return all;
}

TEST(CTypes, HaveEachTargetsLayout) {
  const CType type = *CType::Parse("{u8, i64, long, longdouble}");
  using Offsets = std::vector<size_t>;
  EXPECT_EQ(type.OffsetsOn(Target::kX86), (Offsets{0, 4, 12, 16}));
  EXPECT_EQ(type.SizeOn(Target::kX86), 28);
  EXPECT_EQ(type.OffsetsOn(Target::kArm), (Offsets{0, 8, 16, 24}));
  EXPECT_EQ(type.AlignmentOn(Target::kArm), 8);
  EXPECT_EQ(type.OffsetsOn(Target::kArm64), (Offsets{0, 8, 16, 32}));
  EXPECT_EQ(type.SizeOn(Target::kX86_64), 48);
  EXPECT_EQ(CType::Parse("packed {u8, {u8, u32}}")->SizeOn(Target::kArm), 9);
  EXPECT_EQ(CType::Parse("union {u8[5], u32}")->SizeOn(Target::kArm), 8);
}

TEST(CTypes, AreTheSameBuiltOrParsed) {
  const CType row = *CType::Array(CScalar::kF32, 3);
  const CType built =
      *CType::Union({*CType::Array(row, 2), *CType::Struct({CScalar::kPtr}, {.is_packed = true})});
  EXPECT_EQ(ToString(built), "union {f32[2][3], packed {ptr}}");
  EXPECT_TRUE(built == *CType::Parse(" union{ f32 [2]\t[3],packed{ptr} } "));
  EXPECT_FALSE(built == *CType::Parse("union {f32[3][2], packed {ptr}}"));
}

TEST(CSignatures, AFaultHasItsColumnAndCause) {
  for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"i32", "column 1: expected '(' before 'i32'"},
           {"(i32", "column 5: expected ',' or ')' at the end"},
           {"(i32,)", "column 6: expected a type before ')'"},
           {"(int)", "column 2: unknown type 'int': write i32"},
           {"(u8*)", "column 4: every pointer is written ptr"},
           {"(u8[4])", "column 4: an array can only be a member: write ptr, or braces"},
           {"({,})", "column 3: expected a type before ',})'"},
           {"(u8:3)", "column 4: a bit-field can only be a member"},
           {"({u8:9})", "column 3: a bit-field cannot be wider than its type"},
           {"({f32:3})", "column 3: a bit-field is of an integer or bool"},
           {"({u8:3[2]})", "column 3: an array cannot be of bit-fields"},
           {"(complex i32)", "column 2: a complex number is of f16, f32, f64, f128 or longdouble"},
           {"(vector f32[8])", "column 2: a vector has 8 or 16 bytes"},
           {"(aligned(3) {u8})", "column 2: an alignment is a power of two up to 128"},
           {"(packed(0) {u8})", "column 2: an alignment is a power of two up to 128"},
           {"(packed packed {u8})", "column 9: 'packed' stands twice"},
           {"({aligned(8) i32})",
            "column 3: a member's alignment comes after its type, as in 'i32 aligned(8)'"},
           {"({u8[0x10]})", "column 6: expected a count in decimal digits"},
           {"(ptr, ..., ...)", "column 12: '...' can stand only once"},
           {"(thread, thread)", "column 10: 'thread' can stand only once, and before any '...'"},
           {"(..., thread)", "column 7: 'thread' can stand only once, and before any '...'"},
           {"(ptr, ..., f32)", "column 12: C promotes a variadic f32: write f64"},
           {"() i32", "column 4: text follows the signature: 'i32'"},
           {"(\u00a0) ->", "column 7: expected a type at the end"}}) {
    EXPECT_EQ(Refusal(CSignature::Parse(text)), message);
  }
  EXPECT_EQ(Refusal(CSignature::Parse("(", 10)), "column 11: expected a type at the end");
}

TEST(CSignatures, LimitsHoldExactly) {
  auto nested = [](size_t levels) { return Times("{", levels) + "u8" + Times("}", levels); };
  EXPECT_TRUE(CType::Parse(nested(kMaxCNesting)));
  EXPECT_EQ(Refusal(CType::Parse(nested(1000000))), "column 66: more than 64 levels");
  EXPECT_FALSE(CType::Parse("u8" + Times("[1]", 1000000)));
  EXPECT_TRUE(CType::Parse("{u8[262144]}"));
  for (const char* text : {"{u8[262145]}", "{u8, i64[32768]}", "{i64[2305843009213693952]}",
                           "{u8[99999999999999999999999]}"}) {
    EXPECT_NE(Refusal(CType::Parse(text)).find("more than 262144 bytes"), std::string::npos)
        << text;
  }
  EXPECT_TRUE(CType::Parse('{' + Times("u8,", kMaxCMembers - 1) + "u8}"));
  EXPECT_FALSE(CType::Parse('{' + Times("u8,", kMaxCMembers) + "u8}"));
  EXPECT_TRUE(Shape::Parse("c (" + Times("u8,", kMaxCParameters - 1) + "u8)"));
  EXPECT_FALSE(Shape::Parse("c (" + Times("u8,", kMaxCParameters) + "u8)"));
  EXPECT_EQ(Refusal(Shape::Parse("c ({u8[262144]}, u8)")),
            "column 3: the call passes more than 262144 bytes");
}

// Each level doubles the work of any walk, though the type stays one byte.
TEST(CSignatures, SharedMembersCountEachTime) {
  Result<CType> type = CType(CScalar::kU8);
  int levels = 0;
  for (; type; ++levels) type = CType::Union({*type, *type});
  EXPECT_EQ(levels, 14);
}

TEST(CShapes, DifferentOnesHaveDifferentNames) {
  std::set<std::string> names;
  for (const char* text : {"()",
                           "(...)",
                           "(u8)",
                           "() -> u8",
                           "(u8, ...)",
                           "(..., u8)",
                           "(thread, u8)",
                           "(u8, thread)",
                           "(u8, thread, ...)",
                           "({u8}, u8)",
                           "({u8, u8})",
                           "({u8[2]})",
                           "(union {u8, u8})",
                           "(packed {u8, u8})",
                           "(packed union {u8, u8})",
                           "(packed(1) {u8, u8})",
                           "(aligned(1) {u8, u8})",
                           "({u8, u8 aligned(1)})",
                           "({u8, u8:1})",
                           "({u8, unnamed u8:1})",
                           "({u8, u8:0})",
                           "({})",
                           "({u8[0]})",
                           "(complex f32)",
                           "(vector f32[2])",
                           "({f32[2]})"}) {
    EXPECT_EQ(ToString(Shape::Parse("c " + std::string(text))->signature()), text);
    for (const Modifiers modifiers : {Modifiers(), {Kind::kFast}, {.captures_errno = true}}) {
      EXPECT_TRUE(names.insert(Name(*Shape::Of({"", "f", std::string(text), modifiers}))).second)
          << text;
    }
  }
  EXPECT_EQ(Name(*Shape::Parse("upcall (ptr) -> i32")), "upcall_i32_ptr");
}

TEST(CShapes, RefuseWhatCCannotDo) {
  EXPECT_FALSE(Shape::Of({"", "f", "()", {.is_synchronized = true}}));
  EXPECT_FALSE(Shape::Of({"", "f", "()", {.kind = Kind::kFast, .is_upcall = true}}));
  EXPECT_FALSE(Shape::Parse("c ms_abi sysv_abi ()"));
  EXPECT_FALSE(Shape::Parse("ms_abi ()V"));
  EXPECT_FALSE(Shape::Of({*CType::BitField(CScalar::kU8, 2)}));
  EXPECT_FALSE(Shape::Of({{}, {CType()}}));
  EXPECT_FALSE(Shape::Of({*CType::Array(CScalar::kU8, 2)}));
  EXPECT_FALSE(Shape::Of({{}, {CScalar::kF32}, 0}));
  EXPECT_FALSE(Shape::Of({{}, {}, 1}));
  EXPECT_FALSE(Shape::Of("()V", {.is_upcall = true}));
}

TEST(CShapes, ATargetRefusesWhatItsAbiLacks) {
  using enum Target;
  for (const auto& [target, text, message] :
       std::initializer_list<std::tuple<Target, const char*, const char*>>{
           {kX86, "c ({u8, i128})", "x86 has no i128"},
           {kArm, "c () -> complex f128", "arm has no f128"},
           {kArm, "c ({long:40})", "arm has no long:40"},
           {kX86_64Windows, "upcall (f16)", "x86_64-windows has no f16"},
           {kArm64, "c ms_abi ()", "arm64 has no convention ms_abi"},
           {kX86, "c (vector i32[2])", "x86 has no one way to pass vector i32[2] by value"},
           {kArm, "c ({f16, f16})", "arm has no one way to pass {f16, f16} by value"},
           {kArm64, "c ({f64, {f64[0]}})", "arm64 has no one way to pass {f64, {f64[0]}} by value"},
           {kX86_64, "c ms_abi (vector f64[1])",
            "x86_64 has no one way to pass vector f64[1] by value"},
           {kX86_64, "c ms_abi (longdouble)", "x86_64 has no one way to pass longdouble by value"},
           {kX86_64, "c ({unnamed u8:1})",
            "x86_64 has no one way to pass {unnamed u8:1}, which is only padding"},
           {kX86_64Apple, "c (f128)", "x86_64-apple has no f128"},
           {kArm64Windows, "c (vector f32[2], ...)",
            "arm64-windows has no one way to pass vector f32[2] to a variadic function"},
           {kArm64Apple, "c (ptr, ..., f16)", "arm64-apple promotes a variadic f16: write f64"}}) {
    const Generator generator = *Generator::Create(*BundledProfile("host"), target);
    EXPECT_EQ(Refusal(generator.Stub(*Shape::Parse(text))), message);
    EXPECT_EQ(Refusal(generator.DescribePlacement(*Shape::Parse(text))), message);
  }
}

TEST(CShapes, AnUpcallNeedsItsFieldsAndHasOnlyAStub) {
  const Shape upcall = *Shape::Parse("upcall ()");
  const Generator host = *Generator::Create(*BundledProfile("host"), Target::kArm64);
  EXPECT_TRUE(host.Stub(upcall));
  EXPECT_FALSE(host.Binder(upcall));
  EXPECT_FALSE(host.Inline(upcall, {Register::Core(19), Place::Constant(0)}));
  const Generator art = *Generator::Create(*BundledProfile("art-like"), Target::kArm64);
  EXPECT_EQ(art.Stub(upcall).error().code, ErrorCode::kBadProfile);
  EXPECT_TRUE(art.Stub(*Shape::Of({"", "f", "()", {.kind = Kind::kCritical, .is_upcall = true}})));
}

TEST(CShapes, TheLargestCallsCanBeGenerated) {
  const std::string many = '(' + Times("packed {u8[1021]}, ", 254) + "{u8[7]}) -> {u8[1000]}";
  const std::string odd = '(' + Times("packed {u8[31]}, ", 253) + "{u8[200000]}, {u8[7]})";
  for (const Target target : kTargets) {
    for (const Entry entry : {Entry::kC, Entry::kRegisters, Entry::kPointers}) {
      Profile profile = *BundledProfile("host");
      profile.entry = entry;
      const Generator generator = *Generator::Create(profile, target);
      for (const std::string& text : {many, odd}) {
        for (const bool is_upcall : {false, true}) {
          EXPECT_EQ(Refusal(generator.Stub(
                        *Shape::Of({"", "f", std::string(text), {.is_upcall = is_upcall}}))),
                    "accepted")
              << Name(target) << ' ' << Name(entry);
        }
      }
    }
  }
}

TEST(Frames, AMethodsLargestIsProbed) {
  const Generator generator = *Generator::Create(*BundledProfile("host"), Target::kX86_64);
  auto probes = [&](size_t references) {
    const CodeBlob stub = *generator.StubWithPhases(
        *Shape::Of('(' + Times("[I", references) + ")[I", {.is_synchronized = true}));
    const auto phase = std::ranges::find(stub.phases, "reserve frame", &Phase::name);
    const std::string code(&stub.code[phase[0].code_offset], &stub.code[phase[1].code_offset]);
    return code.ends_with("\x48\x89\x04\x24");  // mov [rsp], rax
  };
  EXPECT_TRUE(probes(254));  // 4,112 bytes.
  EXPECT_FALSE(probes(250));
}

TEST(Frames, PoliciesChangeTheFingerprintAndUpcallsDoNot) {
  Layout layout = *BundledProfile("host")->layout64;
  const std::set<uint32_t> all = {
      Fingerprint(layout, {}), Fingerprint(layout, {.frame_records = true}),
      Fingerprint(layout, {.sign_returns = true}), UpcallFingerprint(layout, {})};
  EXPECT_EQ(all.size(), 4);
  layout.upcalls = {};
  EXPECT_TRUE(all.contains(Fingerprint(layout, {})));
  EXPECT_FALSE(all.contains(UpcallFingerprint(layout, {})));
}

}  // namespace
}  // namespace gangway
