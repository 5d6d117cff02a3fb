"""Generated headers, through C and C++ compilers with their warnings on."""

import itertools
import re
import unittest

from harness import HERE, TARGETS, FolderTest

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror", "-trigraphs"]
COMPILERS = [
    ["gcc", "-std=c99", "-Wstrict-prototypes"],
    ["g++", "-xc++", "-std=c++11", "-Wold-style-cast"],
    ["clang-16", "-std=c17", "-Wstrict-prototypes"],
]
TRIPLES = ["i686-linux-gnu", "x86_64-linux-gnu", "arm-linux-gnueabihf", "armv7a-linux-androideabi",
           "aarch64-linux-gnu", "arm64-apple-macos11", "riscv64-linux-gnu",
           "x86_64-pc-windows-msvc", "x86_64-apple-macos11", "aarch64-pc-windows-msvc"]
LISTS = [str(HERE / "methods.list"), str(HERE / "c_functions.list")]

# Legal names that would end a comment, nest one, form a trigraph or reorder the text, and names
# that differ only in what an identifier cannot show.
AWKWARD = [
    "a*/b.c()V", "a/*b.c()V", "a??/b.c()V", "a\\/b.c()V", 'a/b."c()V', "a/b.c\u202e()V",
    "a/b.{0}()V", "a/b.%s()V", "a/b.c(Lx*/y;)V", "a/b.c(Lx*/y;)I",
    "p/q_r.s()V", "p/q/r.s()V", "p/q$r.s()V", "p/q.r_s()V", "p/q.\u00e9()V", "p/q.xc3xa9()V",
    "p/q.f(I)V", "p/q.f(J)V", "p/q.f__I()V", "table.table()V", "int.int()V",
]

GNU_LIST = """c turn(complex f64) -> complex f64
c high(i128, f16, f128) -> u128
c scale(vector f32[4], {}) -> vector f32[4]
c bump(packed(2) aligned(32) {u8:4, i64:40, {}, i32 aligned(1)}) -> {u8:4, i64:40, i32}
c ms_abi add(i32, f64) -> f64
upcall critical ms_abi report(ptr, ..., i32)
"""
GNU_PROGRAM = """#include <stdio.h>
#include "out.h"
typedef float lanes __attribute__((vector_size(16)));
#pragma pack(2)
typedef struct __attribute__((aligned(32))) {
  unsigned char a : 4; long b : 40; int c __attribute__((packed)); } in;
#pragma pack()
typedef struct { unsigned char a : 4; long b : 40; int c; } out;
double _Complex turn(double _Complex z) { return z * 1.0i; }
unsigned __int128 high(__int128 a, _Float16 b, __float128 c) { return (a >> 64) + (int)b + (int)c; }
lanes scale(lanes v) { return v * 2; }
out bump(in v) { out r; r.a = v.a + 1; r.b = v.b; r.c = v.c; return r; }
__attribute__((ms_abi)) double add(int a, double b) { return a + b; }
#define METHOD(f) (method = (gangway_code)f, &method)
int main(void) {
  gangway_code method;
  natives_struct0 nothing;
  lanes v = {4, 3, 2, 1};
  in bits = {8, -3, 7};
  double _Complex z = natives_call_turn(0, METHOD(turn), 1 + 2.0i);
  int sum = (int)natives_call_high(0, METHOD(high), (__int128)2 << 64, 1, 2);
  lanes twice = natives_call_scale(0, METHOD(scale), v, nothing);
  out r = natives_pass_bump(out, 0, METHOD(bump), bits);
  printf("%g %g | %d | %g %g | %d %ld %d | %g", __real__ z, __imag__ z, sum, twice[0], twice[3],
         r.a, (long)r.b, r.c, natives_call_add(0, METHOD(add), 2, 4));
}
"""


class HeaderTest(FolderTest):
    def generate(self, *arguments: str, target: str = "x86_64", name: str = "out") -> None:
        self.gangway("gen", "--target", target, "-o", f"{name}.o", "--header", f"{name}.h",
                     *arguments)

    def indices(self) -> dict[str, int]:
        text = self.read("out.h").decode("ascii")
        return {name: int(i) for name, i in re.findall(r"#define natives_index_(\w+) (\d+)", text)}

    def test_headers_stand_alone_and_together(self) -> None:
        entries = {"c": "host", "array": "host", "pointers": "host", "registers": "host-jit"}
        for entry, profile in entries.items():
            self.generate("--entry", entry, "--profile", profile, "--prefix", entry,
                          *LISTS, name=entry)
        public = "#include <gangway/upcall_table.h>\n"
        includes = "".join(f'#include "{entry}.h"\n' for entry in entries)
        self.write("a.c", includes + includes + public)
        self.write("b.c", public + includes)
        for compiler in COMPILERS:
            with self.subTest(compiler[0]):
                self.quietly(*compiler, *STRICT, f"-I{HERE}/../../abi/include", "-fsyntax-only",
                             "a.c", "b.c")

    def test_no_extension_of_gnu_c_is_needed(self) -> None:
        self.write("in.list", "c g({i32, i32}, packed {u8, {u8, u32}}) -> {f32, f32}\n")
        installed = [path for path in HERE.glob("../../*/include/gangway/*.h")
                     if "namespace" not in path.read_text()]
        self.assertIn("c_api.h", [path.name for path in installed])
        self.write("a.c", '#include "out.h"\n' + "".join(f'#include "{h}"\n' for h in installed)
                   + "typedef struct { int32_t x, y; } two; typedef struct { char c[9]; } nine;\n"
                   "two f(two a, nine* b) { return natives_pass_g(two, b, b, a, *b); }\n"
                   "intptr_t h(int v) { return GANGWAY_THREAD_OFFSET(v); }\n")
        words = ["attribute__", "typeof__", "extension__", "asm__", "thread", "builtin_memcpy",
                 "builtin_thread_pointer"]
        for (target, triple), entry in itertools.product(zip(TARGETS, TRIPLES), ["c", "array"]):
            with self.subTest(target=target, entry=entry):
                self.generate("--entry", entry, "in.list", *LISTS, target=target)
                self.quietly("clang-16", f"--target={triple}", "-std=c99", "-ffreestanding", "-w",
                             "-U__GNUC__", "-U__clang__", *(f"-D__{word}=@" for word in words),
                             *{f"-I{path.parent.parent}" for path in installed}, "-fsyntax-only",
                             "a.c")

    def test_a_thread_offset_is_the_same_in_every_thread_or_zero(self) -> None:
        self.write("lib.c", """#include <gangway/callback.h>
            static __thread void* word;
            void* offset(void* unused) { return (void*)GANGWAY_THREAD_OFFSET(word); }""")
        self.write("main.c", """#include <dlfcn.h>
            #include <pthread.h>
            #include <stdio.h>
            int main(void) {
              void *(*offset)(void*) = dlsym(dlopen("./lib.so", RTLD_NOW), "offset"), *other;
              pthread_t thread;
              pthread_create(&thread, 0, offset, 0);
              pthread_join(thread, &other);
              printf("%s", other != offset(0) ? "differs" : other ? "fixed" : "zero");
            }""")
        self.quietly("gcc", "main.c")
        for compiler, expected in [("gcc", "fixed"), ("clang-16", "fixed"),
                                   ("clang-16 -femulated-tls", "zero")]:
            for level in "-O0", "-O2":
                self.quietly(*compiler.split(), level, f"-I{HERE}/../../abi/include", "-shared",
                             "-fPIC", "lib.c", "-o", "lib.so")
                self.assertEqual(self.quietly("./a.out"), expected, (compiler, level))

    def test_every_target_compiles(self) -> None:
        self.write("a.c", '#include "out.h"\n')
        for target, triple in zip(TARGETS, TRIPLES):
            with self.subTest(target):
                self.generate("--entry", "array", *LISTS, target=target)
                self.quietly("clang-16", f"--target={triple}", "-ffreestanding", *STRICT,
                             "-fsyntax-only", "a.c")

    def test_calls_are_typed(self) -> None:
        self.write("in.list", "a/B.c(ZBCSIJFD[I)La/B;\n")
        for options, reference in [
            ([], "void*"), (["--entry=array"], "void*"),
            (["--profile=art-like", "--entry=c"], "uint32_t"),
        ]:
            with self.subTest(options):
                self.generate(*options, "in.list")
                self.write("a.cc", f'#include "out.h"\nusing R = {reference};\n'
                           "R (*f)(void*, const void*, R, uint8_t, int8_t, uint16_t, int16_t, "
                           "int32_t, int64_t, float, double, R) = natives_call_a_B_c;\n")
                self.quietly("g++", "-fsyntax-only", "a.cc")

    def test_the_types_of_a_library_pass_if_they_are_as_large(self) -> None:
        self.write("in.list", "c div(i32, i32) -> {i32, i32}\nc inet_ntoa({u32}) -> ptr\n")
        source = """#include <arpa/inet.h>
            #include <stdlib.h>
            #include "out.h"
            void* f(struct in_addr a, div_t* d) {
              *d = natives_pass_div(%s, d, d, 7, 2);
              return natives_pass_inet_ntoa(d, d, %s);
            }\n"""
        self.write("good.c", source % ("div_t", "a"))
        self.write("bad.c", source % ("div_t", "*d"))
        self.generate("in.list")
        for compiler in COMPILERS:
            with self.subTest(compiler[0]):
                self.quietly(*compiler, *STRICT, "-fsyntax-only", "good.c")
                self.assertRegex(self.attempt(*compiler, "-fsyntax-only", "bad.c").stderr,
                                 "error.*types.differ.in.size")

    def test_the_types_of_gnu_c_pass_in_c_and_in_cxx(self) -> None:
        self.write("in.list", GNU_LIST)
        self.write("a.c", GNU_PROGRAM)
        for entry, compiler in itertools.product(["c", "array", "pointers"], COMPILERS[:2]):
            with self.subTest(entry=entry, compiler=compiler[0]):
                self.generate("--profile", "plain", "--entry", entry, "in.list")
                self.write("b.c", '#include "out.h"\n')
                self.quietly(*compiler, *STRICT, "-fsyntax-only", "b.c")
                standard = "-std=gnu17" if compiler[0] == "gcc" else "-std=gnu++17"
                self.quietly(*compiler[:2], standard, "-Wno-psabi", "a.c", "-xnone", "out.o")
                self.assertEqual(self.quietly("./a.out"), "-2 1 | 5 | 8 2 | 9 -3 7 | 6")

    def test_each_target_lays_out_the_types_of_gnu_c(self) -> None:
        self.write("in.list", "c f({u8:3, u32:0, unnamed i64:9, bool:1}, packed(2) {u8, i64:33},"
                   " packed aligned(32) union {vector f32[4], {} aligned(8), complex f64[0]})\n"
                   "upcall u(ptr, ..., {u8, i32 aligned(2)}) -> complex longdouble\n")
        self.write("a.c", '#include "out.h"\n')
        for (target, triple), language in itertools.product(zip(TARGETS, TRIPLES), ["c", "c++"]):
            with self.subTest(target=target, language=language):
                self.generate("in.list", target=target)
                self.quietly("clang-16", f"--target={triple}", "-ffreestanding", *STRICT,
                             "-x", language, "-fsyntax-only", "a.c")

    def test_a_type_of_another_size_than_the_targets_does_not_compile(self) -> None:
        self.write("in.list", "c f({long, u8})\n")
        self.generate("in.list", target="x86")
        self.assertIn("has_its_size", self.attempt("gcc", "-fsyntax-only", "out.h").stderr)

    def test_c_functions_have_their_own_names(self) -> None:
        self.write("in.list", "c _f()\nc p(ptr, ...)\nc p(ptr, ..., i32, {f64})\n"
                   "c q(ptr, ..., i32)\nupcall u()\n")
        self.generate("in.list")
        self.assertEqual(list(self.indices()), ["_f", "p__", "p__i32_struct1_f64", "q", "u"])

    def test_names_are_readable(self) -> None:
        self.write("in.list", "a/B$C.do_it()V\na/B.f()V\na/B.f(I[Ljava/lang/String;)V\n")
        self.generate("in.list")
        self.assertEqual(self.indices(),
                         {"a_B_f__": 0, "a_B_f__I_3Ljava_lang_String_2": 1, "a_B_C_do_it": 2})

    def test_names_neither_break_out_nor_collide(self) -> None:
        escaped = re.sub(r"[^\w./();\n]", lambda c: f"\\u{ord(c[0]):04x}", "\n".join(AWKWARD))
        self.write("in.list", escaped)
        self.generate("in.list")
        self.assertEqual(sorted(self.indices().values()), list(range(len(AWKWARD))))
        self.write("a.c", '#include "out.h"\n')
        for compiler in COMPILERS:
            self.quietly(*compiler, *STRICT, "-fsyntax-only", "a.c")

    def test_a_disputed_name_stays_with_its_method(self) -> None:
        self.write("in.list", "p/q/r.s()V\np/q_r.s()V\n")
        self.generate("in.list")
        before = self.indices()
        self.write("more.list", "p/q$r.s()V\n")
        self.generate("in.list", "more.list")
        after = self.indices()
        self.assertEqual({name: after[name] - 1 for name in before}, before)
        self.assertNotIn("p_q_r_s", after)


if __name__ == "__main__":
    unittest.main()
