#include "input_test_support.h"

namespace gangway {
namespace {

using Merging = InScratchFolder;

TEST_F(Merging, ListsOnceWhatIsDeclaredAlike) {
  EXPECT_EQ(List({Fixture("classes.dex"), FixtureSource("typed.txt"), Fixture("app.jar")}),
            kClassNatives);
}

TEST_F(Merging, SortsByTheBytesOfEachPart) {
  // As whole lines, `a$b.` would come before `a.`, and `f$(` before `f(`.
  const std::string sorted = "B.f()V\nstatic a.f()V\na.f(I)V\na.f$()V\na$b.f()V\nz.f()V\né.f()V\n";
  Write("l", "é.f()V\na$b.f()V\na.f$()V\nz.f()V\na.f(I)V\nstatic a.f()V\nB.f()V\n");
  EXPECT_EQ(List({"l"}), sorted);
}

TEST_F(Merging, AConflictNamesBothPlaces) {
  Write("one", "\na/B.f()V\nstatic a/B.f()V\n");
  EXPECT_EQ(List({"one"}),
            "one:3: 'static a/B.f()V' conflicts with 'a/B.f()V' in one:2: make them alike, or "
            "leave one out");
  Write("B.class", CraftedClass{}.Bytes());
  Write("two", "fast a/B.f()V");
  EXPECT_TRUE(Has(List({"B.class", "two"}),
                  "two:1: 'fast a/B.f()V' conflicts with 'a/B.f()V' in B.class:"));
  EXPECT_EQ(List({"B.class", "two"}, {.fast = {"a.B"}}), "fast a/B.f()V\n");
}

class Selecting : public InScratchFolder {
 protected:
  static std::string Select(const Selection& selection) {
    Write("l",
          "static a/B.f(I)I\n"
          "static a/B.f([Ljava/lang/String;)I\n"
          "static fast a/B.g()V\n"
          "static critical a/b/C.é()V\n"
          "x/Y.one\\u0020two()V\n");
    return List({"l"}, selection);
  }
};

TEST_F(Selecting, ByClassOrNameOrDescriptor) {
  const std::string f_int = "static a/B.f(I)I\n";
  const std::string f_array = "static a/B.f([Ljava/lang/String;)I\n";
  const std::string g = "static fast a/B.g()V\n";
  const std::string e = "static critical a/b/C.é()V\n";
  const std::pair<const char*, std::string> cases[] = {
      {"a/B", f_int + f_array + g},
      {"a.B.*", f_int + f_array + g},
      {"a.*", f_int + f_array + g + e},
      {"*.f", f_int + f_array},
      {"a.B.f(I)I", f_int},
      {"*([Ljava.lang.String;)?", f_array},
      {"*)I", f_int + f_array},
      {"a/b/C.?", e},
      {"x/Y.one two", "x/Y.one\\u0020two()V\n"},
      {"x/Y.one\\u0020two()V", "x/Y.one\\u0020two()V\n"},
  };
  for (const auto& [pattern, expected] : cases) {
    EXPECT_EQ(Select({.include = {pattern}}), expected) << pattern;
  }
  EXPECT_EQ(Select({.include = {"*.f", "a.B", "*.é"}, .exclude = {"*(I)*", "absent"}}),
            f_array + g + e);
}

TEST_F(Selecting, ChangesOnlyMethodsWithNoKindOfTheirOwn) {
  EXPECT_EQ(Select({.exclude = {"x.*"},
                    .fast = {"*"},
                    .critical = {"*(I)I", "*.g"},
                    .capture_errno = {"*.g"}}),
            "static critical a/B.f(I)I\n"
            "static fast a/B.f([Ljava/lang/String;)I\n"
            "static fast errno a/B.g()V\n"
            "static critical a/b/C.é()V\n");
}

TEST_F(Selecting, RefusesACriticalMethodThatBreaksTheRules) {
  EXPECT_EQ(Select({.critical = {"*.f"}}),
            "l:2: pattern '*.f' makes 'a/B.f([Ljava/lang/String;)I' critical, but a critical "
            "method cannot take a reference, other than an array of primitives");
}

TEST_F(Selecting, RefusesAPatternThatMatchesNothing) {
  EXPECT_TRUE(Has(Select({.include = {"a.B", "f"}}), "pattern 'f' matches no native method"));
  EXPECT_TRUE(Has(Select({.fast = {"*String*"}}), "pattern '*String*' matches no native method"));
  EXPECT_TRUE(Has(Select({.critical = {""}}), "pattern '' matches no"));
  EXPECT_TRUE(Has(Select({.include = {"a.B"}, .capture_errno = {"x.*"}}), "no selected method"));
  EXPECT_TRUE(Has(Select({.exclude = {"a\\B"}}), "pattern 'a\\B': a backslash"));
}

}  // namespace
}  // namespace gangway
