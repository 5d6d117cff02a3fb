#include "method_list.h"

#include "input_test_support.h"

namespace gangway {
namespace {

using namespace std::string_literals;

std::string Canonical(std::string_view line) {
  const Result<Method> method = ParseMethodLine(line);
  return method ? ToString(*method) : "error: " + method.error().message;
}

TEST(MethodLine, GivesEveryField) {
  const Result<Method> method = ParseMethodLine("static synchronized fast errno a/b/C.f(I[La/D;)J");
  ASSERT_TRUE(method) << method.error().message;
  EXPECT_EQ(*method, (Method{"a/b/C", "f", "(I[La/D;)J", {Kind::kFast, true, true, true}}));
}

TEST(MethodLine, TakesEverySpelling) {
  for (const char* line : {
           "static fast a/B.f(ILa/C;)V",
           "FAST Static a/B.f(ILa/C;)V",
           "@FastNative static a/B.f(ILa/C;)V",
           "@dalvik.annotation.optimization.FastNative static a/B.f(ILa/C;)V",
           "@FastNative public static final native fast a/B.f(ILa/C;)V",
           " \t static\t\tfast   a/B.f(ILa/C;)V \t",
           "static\u00a0fast\u3000a/B.f(ILa/C;)V",
           "\ufeffstatic fast a/B.f(ILa/C;)V\r\n",
           "static fast a.B.f(ILa.C;)V",
           "static fast a/B.f (ILa/C;)V",
           "static fast a/B.f:(ILa/C;)V",
           "static fast a/B.f : ( I La/C; ) V",
           "static fast a/B.f(ILa/C;)V # why (not)?",
           "static fast a/B.f(ILa/C;)V// caf\xe9, in Latin-1",
           "static fast a/\\u0042.f(ILa/\\u0043;)V",
       }) {
    EXPECT_EQ(Canonical(line), "static fast a/B.f(ILa/C;)V") << line;
  }
  EXPECT_EQ(Canonical("@criticalnative static B.f()V"), "static critical B.f()V");
  EXPECT_EQ(Canonical("static static.fast()V"), "static static.fast()V");
  EXPECT_EQ(Canonical("例.größe(L𝒳;)V"), "例.größe(L𝒳;)V");
}

TEST(MethodLine, NamesTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "expected a method"},
      {"# only a comment", "expected a method"},
      {"a/B.f()V\na/B.g()V", "several lines"},
      {"a/B.f", "has no descriptor"},
      {"a.B#f()V", "'#' and '//' start a comment"},
      {"f()V", "expected class.name"},
      {"a/B/f()V", "expected class.name"},
      {"()V", "expected class.name"},
      {"a.B::f()V", "expected class.name"},
      {"static,a/B.f()V", "found 'static,a/B.f'"},
      {"a/B.*()V", "expected class.name"},
      {"@FastNative.f()V", "expected class.name"},
      {"statik a/B.f()V", "unknown modifier 'statik'"},
      {"static int a/B.f()I", "unknown modifier 'int'"},
      {"fast @CriticalNative static a/B.f()V", "both fast and critical"},
      {"critical a/B.f()V", "must be static"},
      {"static critical a/B.f([[I)V", "cannot take a reference"},
      {".f()V", "class name is empty"},
      {"a/B.()V", "method name is empty"},
      {"a..B.f()V", "has an empty part"},
      {"La/B;.f()V", "cannot have ';'"},
      {"a/B.<init>()V", "cannot have '<'"},
      {"a/B.f\\u002eg()V", "cannot have '.'"},
      {"a/B.f\\u0000()V", "zero character"},
      {"a\\B.f()V", "a backslash must start"},
      {"a/B.f\\u12g4()V", "a backslash must start"},
      {"a/B.f()La\\u12", "a backslash must start"},
      {"a/B.f(int)V", "malformed descriptor"},
      {"a/B.f(La/C La/D;)V", "no closing ';'"},
      {"a/B.f()", "no result type"},
      {"a/B.f()V a/B.g()V", "text follows the result type"},
      {"a/B.f\u200b()V", "invisible character U+200B"},
      {"a/B.caf\xe9()V", "not UTF-8"},
  };
  for (const auto& [line, cause] : cases) EXPECT_TRUE(Has(Canonical(line), cause)) << line;
  EXPECT_TRUE(Has(Canonical("a/B." + std::string(65536, 'f') + "()V"), "longer than 65,535"));
}

TEST(MethodLine, EscapesWhatWouldNotReadBack) {
  const Method method{"a b/#\xed\xa0\x80", "is (x):\n\\", "(La #(:);)V"};
  const std::string line =
      R"(a\u0020b/\u0023\ud800.is\u0020\u0028x\u0029\u003a\u000a\u005c(La\u0020\u0023(:);)V)";
  EXPECT_EQ(ToString(method), line);
  const Result<Method> again = ParseMethodLine(line);
  ASSERT_TRUE(again) << again.error().message;
  EXPECT_EQ(*again, method);
}

using ListFile = InScratchFolder;

TEST_F(ListFile, AsTypedIsTheSameAsTheClasses) {
  EXPECT_EQ(List({FixtureSource("typed.txt")}), kClassNatives);
}

TEST_F(ListFile, CountsLinesWithAnyEnding) {
  Write("l",
        "a.f()V\n\r\n# c\rb.g()V\r\n\xef\xbb\xbf"
        "c.h()V\nd.i(Q)V\n");
  EXPECT_TRUE(List({"l"}).starts_with("l:6: malformed descriptor '(Q)V'")) << List({"l"});
}

TEST_F(ListFile, MayBeUtf16) {
  std::string big;
  std::string little;
  for (const char16_t unit : std::u16string(u"\ufeffa.é𝒳()V\r\n")) {
    big += BigEndian(unit, 2);
    little += {big.back(), big[big.size() - 2]};
  }
  Write("big", big);
  Write("little", little);
  Write("cut", little.substr(0, 10));
  EXPECT_EQ(List({"big"}), "a.é𝒳()V\n");
  EXPECT_EQ(List({"little"}), "a.é𝒳()V\n");
  EXPECT_TRUE(Has(List({"cut"}), "UTF-16 is malformed"));
}

TEST_F(ListFile, IsNotABinaryFile) {
  Write("lib.so", "\177ELF\2\1\1\0"s);
  EXPECT_TRUE(Has(List({"lib.so"}), "lib.so: not a class file, a dex file, an archive or a list"));
}

TEST_F(ListFile, MayBeStandardInput) {
  Write("l", "b.g()V\na.f()V");
  ASSERT_NE(std::freopen("l", "r", stdin), nullptr);
  const Result<NativeMethods> natives = ReadMethods(std::vector<std::string>{"-", "-"});
  ASSERT_TRUE(natives) << natives.error().message;
  EXPECT_EQ(natives->methods, (std::vector<Method>{{"a", "f", "()V"}, {"b", "g", "()V"}}));
  EXPECT_TRUE(natives->files.empty());
  EXPECT_TRUE(natives->notes.empty());

  Write("l", "\nbad");
  ASSERT_NE(std::freopen("l", "r", stdin), nullptr);
  EXPECT_TRUE(Has(List({"-"}), "<stdin>:2: "));
}

}  // namespace
}  // namespace gangway
