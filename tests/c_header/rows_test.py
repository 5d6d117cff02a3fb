"""What a header's rows are called and bind: callbacks, macros, listed calls and wrappers."""

import os
import unittest

from harness import HERE, FolderTest

CALLBACKS = """
#include "../other.h"
int each(int (*visit)(void* user, void (*inner)(short)), void (*)(float), foreign_fn);
struct driver { double (*measure)(float); union { void (*all[2])(int); } u; };
void (*handler_of(int signal))(long);
void driver__measure(void);
"""
CALLBACK_ROWS = """\
c driver__measure()
upcall driver__measure_(f32) -> f64
upcall driver__u__all(i32)
c each(ptr, ptr, ptr) -> i32
upcall each__1(f32)
upcall each__visit(ptr, ptr) -> i32
upcall each__visit__inner(i16)
upcall foreign_fn(u32)
c foreign_fn__call(u32)
c handler_of(i32) -> ptr
upcall handler_of__result(long)
"""

MACROS = """
#define PASTE(a, b) a##b
#define VERSIONED(name) PASTE(name, _72)
#define length VERSIONED(length)
int length(const char*);
int stale(int), stale_2(long), call(int), call_2(long), bracketed(int), undone(int), quick(int);
#define stale stale_2
#define call(x) call_2((x))
#define bracketed(x) (call_2)(x)
#define undone stale_2
#undef undone
#define quick(x) ((x) + 1)
#define init(x) stale_2(x + 1)
"""

INLINE = """
#include <number.h>
typedef struct { float x, y; } point;
static inline point scaled(point p, const number by) { return (point){p.x * by, p.y * by}; }
inline int next(int (*f)(int), int n, int grid[n][n]) { return f(grid[0][0]) + STEP; }
__attribute__((deprecated)) static const char* name(void) { return "inline"; }
extern inline __attribute__((gnu_inline, always_inline)) void nothing(void) {}
#define nothing() mistake
"""
MAIN = """
#include <stdio.h>
#include "s.h"
#define METHOD(name) 0, &s_table.natives[s_index_##name]
static int twice(int n) { return 2 * n; }
int main(void) {
  s_struct2_f32_f32 p = {1, 2};
  int cell = 20;
  s_call_nothing(METHOD(nothing));
  printf("%g %d %s %s", s_call_scaled(METHOD(scaled), p, 3).m1,
         s_call_next(METHOD(next), (void*)twice, 1, &cell), (char*)s_call_name(METHOD(name)),
         s_table.strings + s_table.methods[s_index_name].jni_short_name);
}
"""
PRINTED = "6 42 inline s_wrapper_name"
GEN = ["gen", "--profile=plain", "--entry=c", "--prefix=s", "-o", "s.o", "--header=s.h"]


class RowsTest(FolderTest):
    def messages(self, status, *arguments):
        result = self.attempt(os.environ["GANGWAY"], *arguments)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def test_every_function_pointer_gives_an_upcall(self):
        (self.folder / "lib").mkdir()
        self.write("other.h", "typedef void (*foreign_fn)(unsigned), (*unused_fn)(void);")
        self.write("lib/a.h", CALLBACKS)
        self.assertEqual(self.gangway("list", "lib/a.h"), CALLBACK_ROWS)
        self.assertEqual(self.gangway("list", "lib/a.h", "--include=each").splitlines(),
                         [row for row in CALLBACK_ROWS.splitlines() if " each" in row])

    def test_a_call_through_a_pointer_links_no_symbol(self):
        self.write("a.h", "typedef int (*step)(int);")
        self.assertIn("cannot be called back", self.messages(0, *GEN, "--link-natives", "a.h"))
        self.write("main.c", """#include "s.h"
            static int twice(int n) { return 2 * n; }
            int main(void) {
              int (*native)(int) = twice;
              return s_table.natives[s_index_step__call] || s_call_step__call(0, &native, 4) != 8;
            }""")
        self.quietly("gcc", "main.c", "s.o")
        self.quietly("./a.out")

    def test_a_row_binds_what_a_macro_stands_for(self):
        self.write("a.h", MACROS)
        self.assertEqual(self.attempt(os.environ["GANGWAY"], "list", "a.h").stdout.split()[1::4], [
            "call_2(long)", "length_72(ptr)", "quick(i32)", "stale_2(long)", "undone(i32)"])
        self.assertIn("a call of another): bracketed, call, stale\n",
                      self.messages(0, "list", "a.h"))
        self.assertEqual(self.gangway("list", "a.h", "--include=length", "--fast=length"),
                         "c fast length_72(ptr) -> i32\n")
        self.assertIn("it is a macro", self.messages(1, "list", "a.h", "--include=init"))

    def test_a_pattern_is_told_why_it_finds_nothing(self):
        self.write("a.h", "#include <stdlib.h>\nint f(void) __attribute__((returns_twice));")
        self.assertIn("returns twice", self.messages(0, "list", "a.h", "--fast=f"))
        self.assertIn("stdlib.h:", self.messages(1, "list", "a.h", "--fast=div"))

    def test_a_listed_call_binds_the_declared_symbol(self):
        self.write("calls.list", "c errno open(ptr, i32, ..., u32) -> i32")
        for inputs in ["<fcntl.h>", "calls.list"], ["calls.list", "<fcntl.h>"]:
            self.assertEqual(self.gangway("list", "--target=x86", "-D_FILE_OFFSET_BITS=64", *inputs,
                                          "--include=open"),
                             "c errno open64(ptr, i32, ..., u32) -> i32\n")

    def test_a_listed_call_is_checked_against_its_declaration(self):
        self.write("a.h", """long set(struct s { _Alignas(8) int a; }, ...); long fixed(long);
            typedef void report(int, ...); __attribute__((ms_abi)) void other(int, ...);
            int old(); __attribute__((returns_twice)) int twice(void);""")
        for line, (status, words) in {
            "c set({i32 aligned(8)}, ..., f64) -> i64": (0, ""),
            "c fixed(isize) -> i64": (0, ""),
            "upcall report(i32, ..., f64)": (0, ""),
            "c ms_abi other(i32, ...)": (0, ""),
            "c old(f64) -> i32": (0, "not checked against its declaration (no prototype): old"),
            "c set({i32 aligned(8)}, f64) -> long": (1, "contradicts"),
            "c set({i32}, ..., f64) -> long": (1, "contradicts"),
            "c set({i32 aligned(8)}, ...) -> i32": (1, "contradicts"),
            "upcall report(ptr, ...)": (1, "contradicts"),
            "c other(i32, ...)": (1, "contradicts"),
            "c twice() -> i32": (1, "returns twice"),
        }.items():
            self.write("calls.list", line)
            messages = self.messages(status, "list", "--target=x86_64", "calls.list", "a.h")
            self.assertIn(words, messages)

    def write_inline_functions(self):
        (self.folder / "more types").mkdir()
        self.write("more types/number.h", "typedef enum { ONE = 1 } number;\n")
        self.write("a.h", INLINE)
        self.write("main.c", MAIN)

    def test_wrappers_give_inline_functions_symbols(self):
        self.write_inline_functions()
        options = [*GEN, "a.h", "-Imore types", "-DSTEP=2", "--link-natives", "--exclude=*__f"]
        self.assertIn("--wrappers is given): name, next, nothing, scaled\n",
                      self.messages(0, *options))
        self.gangway(*options, "--wrappers=w.c")
        # The library may have the external definition of an inline function too.
        self.write("library.c", '#define STEP 2\n#include "a.h"\nextern __typeof__(next) next;')
        for compiler in "gcc", "clang-16":
            self.quietly(compiler, "-Imore types", "-c", "-std=c99", "-pedantic", "-Wall",
                         "-Wextra", "w.c")
            for library in [], ["library.c"]:
                self.quietly(compiler, "-Imore types", "main.c", "w.o", "s.o", *library)
                self.assertEqual(self.quietly("./a.out"), PRINTED)
        self.assertIn("made for other options",
                      self.attempt("gcc", "-Imore types", "-c", "-fshort-enums", "w.c").stderr)
        self.assertIn("#define", self.messages(1, *options, "--wrappers=w.c", "-DA=\\"))

    def test_cmake_compiles_the_wrappers(self):
        self.write_inline_functions()
        self.write("step.h", "#define STEP 2")
        self.write("CMakeLists.txt", f"""
            cmake_minimum_required(VERSION 3.20)
            project(p C)
            add_executable(Gangway::gangway IMPORTED)
            set_target_properties(Gangway::gangway PROPERTIES IMPORTED_LOCATION "$ENV{{GANGWAY}}")
            include("{HERE}/../../packaging/GangwayStubs.cmake")
            gangway_add_stubs(s INPUTS a.h INCLUDE_DIRECTORIES "more types" PROFILE plain
                              LINK_NATIVES OPTIONS --entry c --exclude *__f
                              --clang-arg=-fshort-enums
                              --clang-arg=-include --clang-arg ${{CMAKE_SOURCE_DIR}}/step.h)
            add_executable(main main.c)
            target_link_libraries(main s)
        """)
        self.quietly("cmake", "-S", ".", "-B", "build", "-G", "Ninja")
        built = self.attempt("cmake", "--build", "build")
        self.assertEqual(built.returncode, 0, built.stdout)
        self.assertEqual(self.quietly("build/main"), PRINTED)


if __name__ == "__main__":
    unittest.main()
