"""`gangway list` and `gen` on C headers, through the real libclang."""

import os
import re
import unittest

from harness import HERE, FolderTest

TARGETS = ["x86", "x86_64", "arm", "arm64", "riscv64"]

EXPRESSIBLE = """
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
enum colour { RED, GREEN = -1 };
typedef size_t length;
typedef struct { float x[2][3]; union { int64_t i; double d; }; struct { bool b; } in; } nested;
struct __attribute__((packed)) tight { uint8_t a; uint32_t b; };
#pragma pack(push, 1)
struct pragma { short a; double b; };
#pragma pack(pop)
struct opaque;
void scalars(signed char, unsigned short, int, unsigned, long, unsigned long, long long, float);
long double named(length, ptrdiff_t, uintptr_t, uint64_t, enum colour, bool);
void decayed(int a[4], void f(void), struct opaque*, const char* const* volatile);
nested aggregates(struct tight, struct pragma);
int labelled(int);
int labelled(int) __asm__("labelled64");
int prototyped();
int prototyped(short*);
typedef size_t (*pointer_type)(void*, struct tight);
typedef void function_type(double);
typedef pointer_type second_name;
typedef int not_a_function, (**nor_this)(void);
function_type by_typedef;
extern int variable, (*pointer_variable)(void);
#define DECLARE(name) void name(void)
DECLARE(by_macro);
"""
ROWS = """\
c aggregates(packed {u8, u32}, packed {i16, f64}) -> {f32[2][3], union {i64, f64}, {bool}}
c by_macro()
c by_typedef(f64)
c decayed(ptr, ptr, ptr, ptr)
upcall function_type(f64)
c labelled64(i32) -> i32
c named(usize, isize, usize, u64, i32, bool) -> longdouble
upcall pointer_type(ptr, packed {u8, u32}) -> usize
c prototyped(ptr) -> i32
c scalars(i8, u16, i32, u32, long, ulong, i64, f32)
upcall second_name(ptr, packed {u8, u32}) -> usize
"""

# Each declares `f`, and has the words that its note must give.
INEXPRESSIBLE = {
    "struct s { int a : 3; }; void f(struct s);": "a bit-field",
    "struct s { float a; int : 0; }; struct o { struct s s[2]; } f(void);": "a bit-field",
    "typedef float v __attribute__((vector_size(16))); v f(v);": "a vector",
    "void f(double _Complex);": "a complex number",
    "void f(__int128);": "the type __int128",
    "void f(_Atomic int);": "the type _Atomic(int)",
    "struct s { _Alignas(32) int a; }; void f(struct s);": "an alignment",
    "typedef int i __attribute__((aligned(16))); void f(i);": "an alignment",
    "#pragma pack(2)\nstruct s { char a; int b; }; void f(struct s);": "an alignment",
    "struct s { int a; char b; int c __attribute__((packed)); }; void f(struct s);": "an alignment",
    "union __attribute__((packed)) u { int a; }; void f(union u);": "an alignment",
    "struct s { int a; char b[]; }; void f(struct s);": "a flexible array member",
    "struct s { int a; char b[0]; }; void f(struct s);": "a flexible array member",
    "struct s {}; void f(struct s);": "an empty structure",
    "struct s; void f(struct s);": "an incomplete type",
    "struct s { char a[1 << 30]; }; void f(struct s);": "a type past the limits",
    f"void f({', '.join(['int'] * 1025)});": "a call past the limits",
    "int f(const char*, ...);": "variadic",
    "typedef int (*f)(const char*, ...);": "variadic",
    "int f();": "no prototype",
    "static inline int f(void) { return 1; }": "static",
    "inline int f(void) { return 1; }": "inline",
    "__attribute__((ms_abi)) int f(int);": "a calling convention",
    "__attribute__((returns_twice)) int f(void);": "it returns twice",
    "__attribute__((overloadable)) int f(int);": "a symbol",
    'int f(int) __asm__("f@V1");': "a symbol",
    'int kept_too(void); long f(int) __asm__("kept_too");': "the symbol of another",
}


class HeaderTest(FolderTest):
    def run_list(self, *arguments):
        return self.attempt(os.environ["GANGWAY"], "list", *arguments)

    def names(self, *arguments):
        result = self.run_list(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return re.findall(r"(\w+)\(", result.stdout)

    def refusal(self, *arguments):
        result = self.run_list(*arguments)
        self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (1, "", 1))
        return result.stderr

    def test_types_read_alike_for_every_target(self):
        self.write("a.h", EXPRESSIBLE)
        for target in TARGETS:
            self.assertEqual(self.gangway("list", "--target", target, "a.h"), ROWS)
        (self.folder / "saved.h").write_bytes(EXPRESSIBLE.replace("\n", "\r\n").encode("utf-8-sig"))
        self.assertEqual(self.gangway("list", "saved.h", "a.h"), ROWS)

    def test_the_target_decides(self):
        self.write("a.h", "char f(__builtin_va_list);")
        self.assertEqual([self.gangway("list", "--target", target, "a.h") for target in TARGETS], [
            "c f(ptr) -> i8\n", "c f(ptr) -> i8\n", "c f({ptr}) -> u8\n",
            "c f({ptr, ptr, ptr, i32, i32}) -> u8\n", "c f(ptr) -> u8\n"])
        self.write("a.h", "__attribute__((regparm(2))) int f(int); __stdcall int g(int);")
        self.assertIn("a calling convention of its own): f, g\n",
                      self.run_list("--target", "x86", "a.h").stderr)

    def test_windows_has_microsofts_types_and_mingws_headers(self):
        windows = ["--target", "x86_64-windows"]
        self.write("a.h", EXPRESSIBLE)
        result = self.run_list(*windows, "a.h")
        self.assertEqual(result.stdout, re.sub("c named.*\n", "", ROWS))
        self.assertIn("(a long double that is not the target's): named\n", result.stderr)
        as_microsoft = "--clang-arg=-mlong-double-64"
        self.assertEqual(self.gangway("list", *windows, as_microsoft, "a.h"), ROWS)
        self.assertEqual(self.gangway("list", *windows, "<windows.h>", "--include=WindowFromPoint"),
                         "c WindowFromPoint({long, long}) -> ptr\n")
        self.write("a.h", "__stdcall int f(int); __attribute__((sysv_abi)) int g(int);")
        self.assertEqual(self.names(*windows, "a.h"), ["f"])

    def test_apple_has_underscores_in_its_labels_and_only_an_sdks_headers(self):
        apple = ["--target", "arm64-apple"]
        self.write("a.h", EXPRESSIBLE.replace('"labelled64"', '"_labelled64"'))
        self.assertEqual(self.gangway("list", *apple, "a.h"), ROWS)
        self.write("a.h", 'char f(__builtin_va_list) __asm__("_f$2"); int g(int) __asm__("g");')
        result = self.run_list(*apple, "a.h")
        self.assertEqual(result.stdout, "c f$2(ptr) -> i8\n")
        self.assertIn("(a symbol that is no C identifier): g\n", result.stderr)
        self.assertIn("--sysroot", self.refusal(*apple, "<stdlib.h>"))
        (self.folder / "sdk/usr/include").mkdir(parents=True)
        self.write("sdk/usr/include/stdlib.h", "int abs(int);")
        self.assertEqual(self.names(*apple, "--sysroot", "sdk", "<stdlib.h>"), ["abs"])

    def test_what_cannot_be_expressed_is_named_and_left_out(self):
        for number, text in enumerate(INEXPRESSIBLE):
            self.write(f"{number}.h", f"void kept(void);\n{text}\n")
        result = self.run_list("--target", "x86_64", *(f"{n}.h" for n in range(len(INEXPRESSIBLE))))
        self.assertEqual((result.returncode, result.stdout), (0, "c kept()\nc kept_too() -> i32\n"))
        notes = dict(re.findall(r"gangway: (\d+)\.h: left out \((.*)\): f\n", result.stderr))
        for number, (text, words) in enumerate(INEXPRESSIBLE.items()):
            self.assertTrue(notes.get(str(number), "").startswith(words), (text, result.stderr))

    def test_types_that_double_are_refused_before_they_are_walked(self):
        levels = "".join(f"union u{i + 1} {{ union u{i} a, b; }};" for i in range(60))
        self.write("a.h", f"union u0 {{ char a; }}; {levels} void f(union u60);")
        self.assertIn("past the limits", self.run_list("a.h").stderr)

    def test_only_selected_functions_get_a_note(self):
        self.write("a.h", "int say(const char*, ...); int f(void); int g(int) __asm__(\"g64\");")
        self.write("calls.list", "c say(ptr, ..., i32) -> i32")
        self.assertEqual(self.gangway("list", "a.h", "--exclude", "say", "--errno", "g"),
                         "c f() -> i32\nc errno g64(i32) -> i32\n")
        self.assertEqual(self.gangway("list", "a.h", "calls.list", "--include", "s*"),
                         "c say(ptr, ..., i32) -> i32\n")

    def test_an_error_is_a_refusal(self):
        for text, message in {
            '\n#include "absent.h"\nvoid f(thing);': "a.h:2: 'absent.h' file not found",
            "void f(void);\nthing g(int);": "a.h:2: unknown type name 'thing'",
            "__attribute__((sseregparm)) void f(float);": "which would change a call",
        }.items():
            self.write("a.h", text)
            self.assertIn(message, self.refusal("a.h"))
        self.write("a.h", "void f(void);")
        self.assertIn("-fno-such", self.refusal("a.h", "--clang-arg=-fno-such"))
        self.assertIn("none.h: ", self.refusal("none.h"))
        self.assertIn("'none.h' file not found", self.refusal("<none.h>"))
        self.assertIn("not a name", self.refusal("<a.h>\n#include <b.h>"))
        os.mkfifo(self.folder / "pipe.h")
        self.assertIn("not a regular file", self.refusal("pipe.h"))

    def test_folders_macros_and_the_depfile(self):
        for folder in "lib/part", "other lib", "root/usr/include":
            (self.folder / folder).mkdir(parents=True)
        self.write("lib/a.h", '#include "part/b.h"\n#include <c.h>\n#include <d.h>\nT a(enum e);')
        self.write("lib/part/b.h", "enum e { E }; void b(void);")
        self.write("other lib/c.h", "void c(void);")
        self.write("root/usr/include/d.h", "void d(void);")
        options = "-Iother lib", "-D", "T=float", "--sysroot", "root", "lib/a.h"
        self.assertEqual(self.gangway("list", *options, "--clang-arg=-fshort-enums"),
                         "c a(u8) -> f32\nc b()\n")
        self.assertEqual(self.names(*options, "--all-headers"), ["a", "b", "c", "d"])
        self.assertEqual(self.names(*options, "--include", "?", "--include", "d"), ["a", "b", "d"])

        self.gangway("gen", *options, "-o", "a.o", "--depfile", "a.d")
        for name in b"lib/a.h", b"part/b.h", rb"other\ lib/c.h", b"include/d.h":
            self.assertIn(name, self.read("a.d"))
        self.write("a.list", self.gangway("list", *options))
        self.gangway("gen", "a.list", "-o", "b.o")
        self.assertEqual(self.read("a.o"), self.read("b.o"))
        overwriting = self.attempt(os.environ["GANGWAY"], "gen", *options, "-o", "lib/part/b.h")
        self.assertEqual(overwriting.returncode, 1)

    def test_installed_headers_give_their_own_functions(self):
        for target in TARGETS:
            listed = self.run_list("--target", target, "<stdlib.h>", "<stdio.h>", "<math.h>")
            for row in ("c div(i32, i32) -> {i32, i32}", "c qsort(ptr, usize, usize, ptr)",
                        "upcall __compar_fn_t(ptr, ptr) -> i32", "c sin(f64) -> f64"):
                self.assertIn(row + "\n", listed.stdout, listed.stderr)
            self.assertNotIn("c select(", listed.stdout)
            self.assertRegex(listed.stderr, r"variadic.* printf,")
        chipmunk = self.names("/usr/include/chipmunk/chipmunk.h")
        self.assertIn("cpSpaceStep", chipmunk)
        self.assertEqual([name for name in chipmunk if not name.startswith("cp")], [])

    def test_cmake_takes_headers_and_follows_what_they_include(self):
        (self.folder / "types").mkdir()
        self.write("types/number.h", "typedef int number;")
        self.write("a.h", "#include <number.h>\nnumber twice(number);")
        self.write("CMakeLists.txt", f"""
            cmake_minimum_required(VERSION 3.20)
            project(p C)
            add_executable(Gangway::gangway IMPORTED)
            set_target_properties(Gangway::gangway PROPERTIES IMPORTED_LOCATION "$ENV{{GANGWAY}}")
            include("{HERE}/../../packaging/GangwayStubs.cmake")
            gangway_add_stubs(s INPUTS a.h <stdlib.h> INCLUDE_DIRECTORIES types
                              OPTIONS --include twice --include div)
        """)
        self.quietly("cmake", "-S", ".", "-B", "build", "-G", "Ninja")
        self.quietly("cmake", "--build", "build")
        self.assertIn(b"c twice(i32) -> i32", self.read("build/s.gangway/s.h"))
        self.assertIn(b"s_call_div", self.read("build/s.gangway/s.h"))
        self.write("types/number.h", "typedef double number;")
        later = (self.folder / "build/s.gangway/s.o").stat().st_mtime + 2
        os.utime(self.folder / "types/number.h", (later, later))
        self.quietly("cmake", "--build", "build")
        self.assertIn(b"c twice(f64) -> f64", self.read("build/s.gangway/s.h"))

    def test_libclang_is_loaded_only_for_a_header(self):
        self.write("a.list", "c f()")
        self.write("a.h", "void f(void);")
        for name, is_loaded in ("a.list", False), ("a.h", True):
            log = self.attempt("env", "LD_DEBUG=files", os.environ["GANGWAY"], "list", name).stderr
            self.assertEqual("libclang" in log, is_loaded)


if __name__ == "__main__":
    unittest.main()
