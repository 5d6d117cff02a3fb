// C functions and upcalls in lists, and the patterns that select them.
#include "input_test_support.h"
#include "method_list.h"

namespace gangway {
namespace {

std::string ReadBack(std::string_view line) {
  const Result<Method> method = ParseMethodLine(line);
  return method ? ToString(*method) : "error: " + method.error().message;
}

TEST(CLine, GivesEveryField) {
  EXPECT_EQ(
      *ParseMethodLine("c fast errno f(ptr,...,i32)->i8"),
      (Method{"", "f", "(ptr, ..., i32) -> i8", {.kind = Kind::kFast, .captures_errno = true}}));
  EXPECT_EQ(*ParseMethodLine("upcall critical g()"),
            (Method{"", "g", "()", {.kind = Kind::kCritical, .is_upcall = true}}));
}

TEST(CLine, TakesEverySpelling) {
  for (const char* line : {
           "c fast f({f64[2]}, u8) -> i32",
           "C FAST f({f64[2]},u8)->i32\r\n",
           "fast c f ( { f64 [ 2 ] } , u8 ) -> i32  # why (not)?",
           "\ufeff\tc\u00a0fast\tf({f64[2]},\u00a0u8)\t-> i32 // so",
       }) {
    EXPECT_EQ(ReadBack(line), "c fast f({f64[2]}, u8) -> i32") << line;
  }
  EXPECT_EQ(ReadBack("c f() -> void"), "c f()");
}

TEST(CLine, ItsWordsCanStillBeNames) {
  for (const char* line : {"c.f()V", "static c.c()V", "upcall.upcall(I)V", "c c()", "c fast()",
                           "upcall upcall()", "c größe$1()"}) {
    EXPECT_EQ(ReadBack(line), line);
  }
  EXPECT_EQ(ReadBack("c.f (I)V"), "c.f(I)V");
}

TEST(CLine, NamesTheColumnAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"c f(int)", "column 5: unknown type 'int'"},
      {" \tc größe\u00a0(i32,)", "column 16: expected a type"},
      {"c f(i32 ", "column 8: expected ',' or ')'"},
      {"c f ", "column 4: expected a signature"},
      {"c f(I)V", "column 5: unknown type 'I'"},
      {"c f({u8[200000]}, {u8[200000]})", "column 4: the call passes more than"},
      {"c int f(i32)", "unknown modifier 'int': use fast, critical, errno,"},
      {"c static f()", "unknown modifier 'static'"},
      {"c synchronized f()", "cannot be synchronized"},
      {"c *f()", "'*f' is not a C identifier"},
      {"c a/B.f()", "is not a C identifier"},
      {"c 1f()", "is not a C identifier"},
      {"c f\\u0000()", "zero character"},
      {"upcall fast f()", "cannot be fast"},
      {"upcall aapcs ms_abi f(ptr, ...)", "one convention"},
      {"div(i32, i32)", "starts with 'c'"},
      {".f(i32)", "class name is empty"},
  };
  for (const auto& [line, cause] : cases) EXPECT_TRUE(Has(ReadBack(line), cause)) << line;
}

using CList = InScratchFolder;

TEST_F(CList, ComesBeforeMethodsAndHasEachLineOnce) {
  Write("l",
        "a.f()V\nupcall z()\nc p(ptr, ..., i32)\nc p(ptr, ...)\nc fast p(ptr,...,f64)\nupcall z( "
        ")\n");
  EXPECT_EQ(List({"l"}),
            "c p(ptr, ...)\nc fast p(ptr, ..., f64)\nc p(ptr, ..., i32)\nupcall z()\na.f()V\n");
  Write("l", "c f()\n\n  c g(i33)\n");
  EXPECT_TRUE(List({"l"}).starts_with("l:3: column 7: unknown type 'i33'")) << List({"l"});
}

TEST_F(CList, ANameIsOneFunction) {
  for (const char* lines :
       {"c f(i32)\nc f(i64)", "c f()\nc f() -> i32", "c f()\nupcall f()", "c f(ptr)\nc f(ptr, ...)",
        "c f(ptr, ..., i32)\nc f(ptr, i32, ...)", "c f(ptr, ...)\nc f(ptr, ..., i32) -> i32"}) {
    Write("l", lines);
    EXPECT_TRUE(Has(List({"l"}), "conflicts with")) << lines;
  }
}

TEST_F(CList, PatternsMatchTheNameOrTheSignatureToo) {
  Write("l", "c x_p(ptr, ..., f64)\nc x_p(ptr, ..., i32)\nc x_s({f64})\nupcall x_u()\nc y()\n");
  EXPECT_EQ(List({"l"}, {.include = {"x_*"},
                         .exclude = {"*(*f64)"},
                         .fast = {"*"},
                         .critical = {"x_s"},
                         .capture_errno = {"x_?"}}),
            "c fast errno x_p(ptr, ..., i32)\nc critical errno x_s({f64})\nupcall x_u()\n");
  EXPECT_TRUE(Has(List({"l"}, {.include = {"*.y"}}), "matches no"));
}

TEST_F(CList, OnlyItsExactNameMakesAnUpcallCritical) {
  Write("l", "c f()\nupcall g()\nupcall h()\n");
  EXPECT_EQ(List({"l"}, {.critical = {"*", "h"}}),
            "c critical f()\nupcall g()\nupcall critical h()\n");
  EXPECT_TRUE(Has(List({"l"}, {.fast = {"g"}}), "matches no"));
}

}  // namespace
}  // namespace gangway
