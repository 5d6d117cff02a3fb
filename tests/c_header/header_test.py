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
#define undefined(x) ({ x; })
#undef undefined
static inline int undefined() { return 3; }
typedef const struct { int a; } constant;
static inline void unwrapped(constant c) {}
"""
ROWS = """\
c aggregates(packed {u8, u32}, packed {i16, f64}) -> {f32[2][3], union {i64, f64}, {bool}}
c by_macro()
c by_typedef(f64)
c decayed(ptr, ptr, ptr, ptr)
upcall decayed__f()
upcall function_type(f64)
c function_type__call(f64)
c labelled64(i32) -> i32
c named(usize, isize, usize, u64, i32, bool) -> longdouble
upcall nor_this__type() -> i32
upcall pointer_type(ptr, packed {u8, u32}) -> usize
c pointer_type__call(ptr, packed {u8, u32}) -> usize
upcall pointer_variable__type() -> i32
c prototyped(ptr) -> i32
c scalars(i8, u16, i32, u32, long, ulong, i64, f32)
upcall second_name(ptr, packed {u8, u32}) -> usize
c second_name__call(ptr, packed {u8, u32}) -> usize
c undefined() -> i32
c unwrapped({i32})
"""

# Each is the type `t`, and has its spelling on x86-64.
TYPES = {
    "struct { unsigned a : 3, : 0; signed char b : 5; long : 2; }":
        "{u32:3, u32:0, i8:5, unnamed long:2}",
    "float __attribute__((vector_size(16)))": "vector f32[4]",
    "long __attribute__((ext_vector_type(2)))": "vector i64[2]",
    "_Complex double": "complex f64",
    "_Complex _Float128": "complex f128",
    "struct { unsigned __int128 a; _Float16 b; __float128 c; _Float32 d; }":
        "{u128, f16, f128, f32}",
    "int __attribute__((aligned(16)))": "i32",
    "struct { char a; _Alignas(double) int b; }": "{i8, i32 aligned(8)}",
    "struct { int a __attribute__((aligned)); }": "{i32 aligned(16)}",
    "struct { char a; _Alignas(8) struct { char b; }; }": "{i8, {i8} aligned(8)}",
    "struct { char a; int b __attribute__((packed)); }": "{i8, i32 aligned(1)}",
    "struct __attribute__((packed, aligned(8))) { long a; }": "packed aligned(8) {long}",
    "union __attribute__((packed)) { int a; }": "packed union {i32}",
    '_Pragma("pack(2)") struct { char a; int b; }': "packed(2) {i8, i32}",
    "struct { struct {} a; int b[0], c; char d[]; }": "{{}, i32[0], i32, i8[0]}",
    "struct { _Atomic int a; }": "{i32}",
    "union __attribute__((transparent_union)) { short a; unsigned short b; }": "i16",
}

# Each declares `f`, and has the words that its note must give.
INEXPRESSIBLE = {
    "typedef float v __attribute__((vector_size(32))); v f(v);": "a vector of 32 bytes",
    "void f(int _Complex);": "the type _Complex int",
    "void f(_BitInt(7));": "the type _BitInt(7)",
    "void f(_Atomic int);": "an atomic value",
    "struct s { int a : 3 __attribute__((aligned(8))); }; void f(struct s);": "a bit-field with",
    "struct __attribute__((packed)) s; struct s { int a; }; void f(struct s);": "an attribute that",
    "struct __attribute__((ms_struct)) s { char a : 1; int b : 1; }; void f(struct s);": "a layout",
    "struct s; void f(struct s);": "an incomplete type",
    "struct s { char a[1 << 30]; }; void f(struct s);": "a type past the limits",
    f"void f({', '.join(['int'] * 1025)});": "a call past the limits",
    "int f(const char*, ...);": "variadic",
    "typedef int (*f)(const char*, ...);": "variadic",
    "static inline int f(int a, ...) { return a; }": "variadic",
    "int f();": "no prototype",
    "static int f(void);": "no symbol and no body",
    "static inline struct { int a; } f(void) { __builtin_trap(); }": "no symbol, and a result",
    "static inline void f(struct { int a; } s) {}": "no symbol, and a result or a parameter",
    'static void __attribute__((warning("misuse"))) f(void) {}': "no symbol, and a warning",
    "__attribute__((preserve_most)) int f(int);": "a calling convention",
    "__attribute__((returns_twice)) int f(void);": "it returns twice",
    "__attribute__((overloadable)) int f(int);": "a symbol",
    'int f(int) __asm__("f@V1");': "a symbol",
    'int kept_too(void); long f(int) __asm__("kept_too");': "the symbol of another",
    'int f(int); __asm__(".text\\n.symver f, f@OLD");': "an asm statement",
    "int f(int); extern int (*p)[2];\n#define f (*p)": "a macro has its name",
    # Attributes that clang knows, and those that it passes over.
    "int f(char* const __attribute__((pass_object_size(0))));": "the attribute pass_object_size",
    "int f(int) __attribute__((nocf_check, unavailable)); int f(int);": "the attribute",
    '__attribute__((target("no-sse"))) float f(void);': "the attribute target",
    "__attribute__((sseregparm)) void f(float);": "the attribute sseregparm",
    "[[vendor::fast_call]] void f(float);": "the attribute fast_call",
    "typedef void (t)(int) __attribute__((mystery)); t f;": "the attribute mystery",
    "#define M __attribute__((mystery))\ntypedef int t M; void f(t);": "the attribute mystery",
    'struct s { int a; } __attribute__((scalar_storage_order("big-endian"))); void f(struct s);':
        "the attribute scalar_storage_order",
    "typedef union { int a; char b; } t __attribute__((transparent_union)); void f(t);":
        "the attribute transparent_union",
    '#pragma GCC diagnostic ignored "-Wattributes"\n#pragma GCC system_header\n'
    "void f(int) __attribute__((mystery));": "the attribute mystery",
    "#pragma scalar_storage_order big-endian\nvoid f(int);": "the pragma scalar_storage_order",
    '#pragma GCC optimize("short-enums")\nvoid f(int);': "the pragma optimize",
    '#define P _Pragma("mystery on")\nP void f(int);': "the pragma mystery",
    "#pragma pack(3)\nvoid f(int);": "the pragma pack",
    # gcc and clang lay these out differently.
    "#define N 1\n#pragma pack(push, N)\nstruct s { char c; int i; }; void f(struct s);":
        "a #pragma",
    "#pragma options align=packed\nstruct s { char c; int i; }; void f(struct s);": "a #pragma",
    "struct s { char c;\n#pragma pack(1)\nint i; }; void f(struct s);": "a #pragma",
    'struct s { char c; _Pragma("pack(1)") int i; }; void f(struct s);': "a #pragma",
    "struct s { char c; __attribute__((packed)) struct { int i; }; }; void f(struct s);":
        "an attribute that gcc",
    "struct s { char c; __attribute__((aligned(8))) struct { int i; }; }; void f(struct s);":
        "an attribute that gcc",
    "struct s { char c; int* __attribute__((packed)) p; }; void f(struct s);":
        "an attribute that gcc",
    "struct __attribute__((aligned(16))) s { char c; } __attribute__((aligned(4))); "
    "void f(struct s);": "a type with two",
    "enum __attribute__((packed)) e; enum e { A }; void f(enum e);": "an attribute that comes",
    "enum __attribute__((mode(QI))) e { A }; void f(enum e);": "an enum with",
}

HARMLESS = """
#pragma once
#pragma GCC push_options
#pragma GCC target("avx2")
#pragma GCC optimize("O3")
#pragma warning(disable : 4100)
#pragma omp declare simd
[[nodiscard]] int a(char*) __attribute__((__access__(read_only, 1), noclone, nonnull, pure));
#pragma GCC pop_options
__attribute__((stdcall, optimize("O2"), deprecated("no"))) _Noreturn void b(void);
void doubted(void) __attribute__((mystery));
void c(void);
"""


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
        self.write("a.h", "int f(void);\n#ifdef __ARM_NEON_FP\nint only_for_clang(void);\n#endif")
        self.assertEqual(self.gangway("list", "--target", "arm64", "a.h"), "c f() -> i32\n")
        self.write("a.h", "__attribute__((regparm(2))) int f(int); __stdcall int g(int);")
        self.assertRegex(self.run_list("--target", "x86", "a.h").stderr,
                         r"convention of its own\): g\n.*attribute regparm.*: f\n")
        self.write("a.h", '__attribute__((ms_abi)) int f(int);\n'
                          '__attribute__((pcs("aapcs"))) void g(float);')
        self.assertEqual(self.gangway("list", "--target", "x86_64", "a.h"),
                         "c ms_abi f(i32) -> i32\nc g(f32)\n")
        self.assertEqual(self.run_list("--target", "arm", "a.h").stdout, "c aapcs g(f32)\n")
        self.write("a.h", "typedef int v __attribute__((vector_size(16))); void f(v);")
        self.assertIn("-msse2", self.run_list("--target", "x86", "a.h").stderr)
        self.assertEqual(self.names("--target", "x86", "--clang-arg=-msse2", "a.h"), ["f"])

    def test_each_type_has_its_spelling(self):
        text = "".join(f"typedef {each} t{i}; void f{i:02}(t{i});\n#pragma pack()\n"
                       for i, each in enumerate(TYPES))
        self.write("a.h", text.replace('typedef _Pragma("pack(2)")', '_Pragma("pack(2)") typedef'))
        self.assertEqual(self.gangway("list", "--target", "x86_64", "a.h"),
                         "".join(f"c f{i:02}({each})\n" for i, each in enumerate(TYPES.values())))

    def test_harmless_attributes_and_pragmas_leave_nothing_out(self):
        self.write("a.h", HARMLESS)
        self.assertEqual(self.names("--target", "x86_64", "a.h"), ["a", "b", "c"])

    def test_a_pragma_reaches_only_what_follows(self):
        self.write("a.h", 'void a(void);\n#include "b.h"\nvoid d(void);')
        self.write("b.h", "void b(void);\n#pragma mystery\nvoid c(void);")
        for options in [], ["--clang-arg=-w"], ["--clang-arg=-Wno-unknown-pragmas"]:
            self.assertEqual(self.names("a.h", *options), ["a", "b"])

    def test_an_argument_that_may_change_a_call_leaves_all_out(self):
        self.write("a.h", "int f(int);")
        for target, argument in [("x86", "-mregparm=3"), ("x86", "-freg-struct-return"),
                                 ("x86_64", "-mlong-double-128"), ("x86_64", "-m32"),
                                 ("arm", "-mfloat-abi=softfp"), ("riscv64", "-mabi=lp64"),
                                 ("arm64", "-march=armv8-a+nofp")]:
            result = self.run_list("--target", target, f"--clang-arg={argument}", "a.h")
            self.assertEqual(result.stdout, "")
            self.assertIn(f"(the argument {argument}, which may change a call): f", result.stderr)
        usual = ["-O2", "-fPIC", "-std=c11", "-isystem", "any", "-Wall", "-Werror", "-mavx2"]
        self.assertEqual(
            self.names("--target", "x86_64", "a.h", *(f"--clang-arg={a}" for a in usual)), ["f"])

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
        self.assertEqual(self.gangway("list", *windows, "a.h"),
                         "c f(i32) -> i32\nc sysv_abi g(i32) -> i32\n")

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
        notes = dict(re.findall(r"gangway: (\d+)\.h: left out \((.*)\): f\b", result.stderr))
        for number, (text, words) in enumerate(INEXPRESSIBLE.items()):
            self.assertTrue(notes.get(str(number), "").startswith(words), (text, result.stderr))

    def test_packing_is_doubted_only_where_compilers_differ(self):
        self.write("a.h", "#define N 2\n#if 0\n#pragma pack(N)\n#endif\n#pragma pack(1)\n"
                   "struct s { char c; // No #pragma pack(N) here.\n#if 0\n#pragma pack(2)\n"
                   "#endif\n__attribute__((packed)) int* p; }; void a(struct s);\n")
        self.write("b.h", "#define N 2\n#pragma pack(N)\nstruct s { char c; int i; };\n"
                   "struct t { char c; short i; }; void a(struct s), b(struct t);\n")
        self.write("c.h", "#include <stddef.h>\nvoid a(max_align_t), b(int);\n")
        for header, target, names in [("a.h", "x86_64", "a"), ("b.h", "x86_64", "b"),
                                      ("b.h", "arm64-apple", "ab"), ("c.h", "x86_64", "ab"),
                                      ("c.h", "x86", "b")]:
            listed = self.run_list(header, "--target", target).stdout
            self.assertEqual("".join(re.findall(r"^c (\w+)", listed, re.MULTILINE)), names, header)

    def test_types_that_double_are_refused_before_they_are_walked(self):
        levels = "".join(f"union u{i + 1} {{ union u{i} a, b; }};" for i in range(60))
        self.write("a.h", f"union u0 {{ char a; }}; {levels} void f(union u60);")
        self.assertIn("past the limits", self.run_list("a.h", "--json").stderr)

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
            "bool f(typeof_unqual(1));": "as C23, with --clang-arg=-std=gnu2x",
        }.items():
            self.write("a.h", text)
            self.assertIn(message, self.refusal("a.h"))
        self.write("a.h", "void f(void);")
        self.assertIn("-fno-such", self.refusal("a.h", "--clang-arg=-fno-such"))
        self.assertIn("none.h: ", self.refusal("none.h"))
        self.assertIn("'none.h' file not found", self.refusal("<none.h>"))
        self.assertIn("not a name", self.refusal("<a.h>\n#include <b.h>"))
        self.write("a.hpp", "void f();")
        self.assertIn("a header of C++", self.refusal("a.hpp"))
        self.write("A.H", "void f(void);")
        self.assertEqual(self.names("A.H"), ["f"])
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
            listed = self.run_list("--target", target, "<stdlib.h>", "<stdio.h>", "<math.h>",
                                   "<inttypes.h>", "<poll.h>")
            for row in ("c div(i32, i32) -> {i32, i32}", "c qsort(ptr, usize, usize, ptr)",
                        "upcall __compar_fn_t(ptr, ptr) -> i32", "c sin(f64) -> f64",
                        "c imaxabs(", "c poll(ptr, ulong, i32) -> i32"):
                self.assertIn(row, listed.stdout, listed.stderr)
            self.assertNotIn("c select(", listed.stdout)
            self.assertRegex(listed.stderr, r"variadic.* printf,")
        self.assertIn("c sinf128(f128) -> f128\n",
                      self.gangway("list", "--target", "x86_64", "-D_GNU_SOURCE", "<math.h>"))
        self.assertIn("splice", self.names("-D_GNU_SOURCE", "<fcntl.h>"))
        chipmunk = self.names("/usr/include/chipmunk/chipmunk.h")
        self.assertIn("cpSpaceStep", chipmunk)
        self.assertEqual([name for name in chipmunk if not name.startswith(("cp", "_cp"))], [])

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
