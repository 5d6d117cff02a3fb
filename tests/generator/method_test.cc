#include <gmock/gmock.h>

#include <gangway/method.h>
#include <gangway/target.h>

namespace gangway {
namespace {

using testing::HasSubstr;

std::string Refusal(const std::string& descriptor, Modifiers modifiers = {.is_static = true}) {
  const Result<Shape> shape = Shape::Of(descriptor, modifiers);
  return shape ? "accepted" : shape.error().message;
}

TEST(Descriptor, KeepsEveryTypeAndDropsClassNames) {
  const auto shape = Shape::Of("(ZBCSIJFDLa/b;[[I[La;)[D", {Kind::kFast, true});
  ASSERT_TRUE(shape);
  EXPECT_EQ(Name(*shape), "static_fast_L_ZBCSIJFDLLL");
  EXPECT_EQ(shape->root_count(), 3);
}

TEST(Descriptor, NamesTheCauseOfEachFault) {
  for (const auto& [descriptor, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "start with '('"},
           {"(I", "no ')'"},
           {"(I)", "no result type"},
           {"(V)V", "only be the result"},
           {"()[V", "only be the result"},
           {"(Q)V", "expected a type"},
           {"(La/b)V", "no closing ';'"},
           {"(L;)V", "empty part"},
           {"(La//b;)V", "empty part"},
           {"(La.b;)V", "'.' in place of '/'"},
           {"()VV", "text follows"},
           {"()[", "ends where a type"},
           {"(" + std::string(256, '[') + "I)V", "255 dimensions"},
           {"(\n)V", "\\x0a"}}) {
    EXPECT_THAT(Refusal(descriptor), HasSubstr(cause)) << descriptor;
  }
}

TEST(Descriptor, StopsAt255Slots) {
  auto of = [](int count, char type) { return '(' + std::string(count, type) + ")V"; };
  EXPECT_EQ(Refusal(of(255, 'I')), "accepted");
  EXPECT_EQ(Refusal(of(127, 'J')), "accepted");
  EXPECT_EQ(Refusal(of(254, 'I'), {}), "accepted");
  EXPECT_THAT(Refusal(of(256, 'I')), HasSubstr("more than 255"));
  EXPECT_THAT(Refusal(of(128, 'D')), HasSubstr("more than 255"));
  EXPECT_THAT(Refusal(of(255, 'I'), {}), HasSubstr("with its receiver"));
}

TEST(Shape, HoldsCriticalMethodsToTheirRules) {
  EXPECT_THAT(Refusal("()V", {Kind::kCritical}), HasSubstr("must be static"));
  EXPECT_THAT(Refusal("()V", {Kind::kCritical, true, true}), HasSubstr("synchronized"));
  for (const char* descriptor : {"(La;)V", "([B[[I)V", "(I[La;)V"}) {
    EXPECT_THAT(Refusal(descriptor, {Kind::kCritical, true}), HasSubstr("cannot take"));
  }
  EXPECT_THAT(Refusal("()[B", {Kind::kCritical, true}), HasSubstr("cannot return"));
  EXPECT_EQ(Name(*Shape::Parse("static critical ([BI[J)Z")), "static_critical_Z_bIj");
  EXPECT_THAT(Refusal("()La;", {Kind::kCritical, true}), HasSubstr("cannot return"));
}

TEST(Shape, ParsesWhatAListTakesAndNothingElse) {
  const Shape method = *Shape::Of("(ILa/B;)V", {Kind::kFast, true});
  for (const char* line : {"static fast (ILa/B;)V", "Static FAST(I La.B;) V\r\n",
                           "\xef\xbb\xbfpublic static @FastNative\t(I[J)V # A comment"}) {
    ASSERT_TRUE(Shape::Parse(line)) << line;
    EXPECT_EQ(*Shape::Parse(line), method) << line;
  }
  EXPECT_EQ(Shape::Parse("C Errno (i32)")->form(), Form::kFunction);
  EXPECT_EQ(Shape::Parse("upcall ()")->form(), Form::kUpcall);
  for (const char* line : {"", "static c (i32)", "c f(i32)", "a/B.f()V", "c (reference)", "c (I)V",
                           "(i32)", "fast critical ()V", "()V\n()V"}) {
    EXPECT_FALSE(Shape::Parse(line)) << line;
  }
}

TEST(Shape, KeepsReferencesToMethods) {
  EXPECT_FALSE(Shape::Of({{}, {CScalar::kReference}}));
  EXPECT_FALSE(Shape::Of({CScalar::kReference}));
  EXPECT_FALSE(CType::Struct({CScalar::kReference}));
}

TEST(JniNames, EscapeAsTheSpecificationSays) {
  const Method method{"p/Outer$In_ner", "é\U0001F600", "([ILa/b)c;)V"};
  EXPECT_EQ(JniShortName(method), "Java_p_Outer_00024In_1ner__000e9_0d83d_0de00");
  EXPECT_EQ(JniLongName(method), JniShortName(method) + "___3ILa_b_00029c_2");
}

TEST(JniNames, AreNotGivenWhereADigitWouldReadAsAnEscape) {
  for (const Method& method :
       {Method{"a/1b", "f", "()V"}, Method{"0a", "f", "()V"}, Method{"a/B", "3f", "()V"}}) {
    EXPECT_EQ(JniShortName(method) + JniLongName(method), "") << ToString(method);
  }
  EXPECT_EQ(JniShortName({"a/B", "f", "(La/2b;)V"}), "Java_a_B_f");
  EXPECT_EQ(JniLongName({"a/B", "f", "(La/2b;)V"}), "");
  EXPECT_EQ(JniLongName({"a/4b$1", "f_0", "(L0a;)La/1b;"}), "Java_a_4b_000241_f_10__L0a_2");
}

TEST(Target, TakesAliasesAndTriples) {
  for (const auto& [name, target] : std::vector<std::pair<const char*, Target>>{
           {"i686-linux-gnu", Target::kX86},
           {"AMD64", Target::kX86_64},
           {"x86-64", Target::kX86_64},
           {"x86_64-unknown-linux-musl", Target::kX86_64},
           {"armv7", Target::kArm},
           {"arm-linux-gnueabihf", Target::kArm},
           {"arm-linux-gnueabi", Target::kArmSoftFp},
           {"armv7a-linux-androideabi", Target::kArmSoftFp},
           {"armeabi-v7a", Target::kArmSoftFp},
           {"arm64-v8a", Target::kArm64},
           {"aarch64-linux-android", Target::kArm64},
           {"i686-linux-android21", Target::kX86Android},
           {"x86_64-none-linux-android", Target::kX86_64Android},
           {"x86_64-pc-windows-msvc", Target::kX86_64Windows},
           {"x86_64-w64-mingw32", Target::kX86_64Windows},
           {"arm64-apple-darwin", Target::kArm64Apple},
           {"aarch64-apple-ios17.0", Target::kArm64Apple},
           {"x86_64-apple-darwin", Target::kX86_64Apple},
           {"aarch64-pc-windows-msvc", Target::kArm64Windows},
           {"aarch64-w64-mingw32", Target::kArm64Windows},
           {"riscv64gc-unknown-linux-gnu", Target::kRiscv64}}) {
    ASSERT_TRUE(ParseTarget(name)) << name;
    EXPECT_EQ(*ParseTarget(name), target) << name;
  }
  for (const Target target : kTargets) EXPECT_EQ(*ParseTarget(Name(target)), target);
}

TEST(Target, RefusesOtherConventions) {
  for (const char* name :
       {"", "riscv32", "i686-pc-windows-msvc", "arm64ec-pc-windows-msvc", "x86_64-pc-cygwin",
        "i386-apple-darwin", "arm64_32-apple-watchos", "arm64e-apple-ios", "x86_64-linux-gnux32",
        "aarch64_be-linux-gnu", "arm-sotffp", "i386-unknown-freebsd",
        "armv7hl-redhat-linux-gnueabi", "x86_64-", "x86_64-softfp"}) {
    EXPECT_FALSE(ParseTarget(name)) << name;
  }
}

}  // namespace
}  // namespace gangway
