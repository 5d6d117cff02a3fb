"""`gangway call`, on a library of its own and on Debian's."""

import os
import resource
import shutil
import signal
import unittest
import unittest.mock
from pathlib import Path

from harness import FolderTest

GANGWAY = os.environ["GANGWAY"]
LIBRARY = os.environ["LIBRARY"]
JARS = Path("/usr/share/java")
STRING, OBJECT = "Ljava/lang/String;", "Ljava/lang/Object;"


def debian_library(name):
    [path] = Path("/usr/lib").glob(f"{os.uname().machine}-*/**/{name}")
    return ["--lib", path]


def echo(descriptor):
    name = descriptor if len(descriptor) == 1 else "L"
    return f"static t/T.{name}({descriptor}){descriptor}"


class CallTest(FolderTest):
    def call(self, *arguments):
        return self.gangway("call", "--lib", LIBRARY, *arguments)

    def attempt_call(self, *arguments):
        return self.attempt(GANGWAY, "call", "--lib", LIBRARY, *arguments)

    def assert_fails(self, cause, *arguments, status=1, library=("--lib", LIBRARY)):
        result = self.attempt(GANGWAY, "call", *library, *arguments)
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertIn(cause, result.stderr.splitlines()[0])
        self.assertEqual(len(result.stderr.splitlines()), 1 if status != 2 else 2, result.stderr)


class CFunctions(CallTest):
    def c(self, *arguments):
        return self.call("--lib", "libm.so.6", "--lib", "libc.so.6", "--", *arguments)

    def test_the_c_library(self):
        self.write("text", "four")
        for arguments, result in [
            (["c div(i32, i32) -> {i32, i32}", "7", "2"], "{3, 1}"),
            (["c critical lldiv(i64, i64) -> {i64[2]}", "-7", "2"], "{{-3, -1}}"),
            (["c fast ldexpl(longdouble, i32) -> longdouble", "1.5", "4"], "24"),
            (["c fabsf(f32) -> f32", "-0.1"], "0.1"),
            (["c abs({i32, i8[0]}) -> i32", "{-4}"], "4"),
            (["c abs({i8[0], i32, i8[0]}) -> i32", "{{}, -4, {}}"], "4"),
            (["c strlen(ptr) -> usize", "{a, b}"], "6"),
            (["c strlen(ptr) -> usize", "@text"], "4"),
            (["c strchr(ptr, i32) -> ptr", "abc", "120"], "null"),
            (["c htons(u16) -> u16", "0x00ff"], "65280"),
            (["c snprintf(ptr, usize, ptr, ..., i32) -> i32", "null", "0", "%d", "-100"], "4"),
            (["c printf(ptr, ..., i32, f64, ptr) -> i32", "%d %.1f %s|", "1", "2.5", "x"],
             "1 2.5 x|8"),
            (["c conj(complex f64) -> complex f64", "{1.5, 2}"], "{1.5, -2}"),
            (["c nextupf128(f128) -> f128", "1"], "1.0000000000000000000000000000000002"),
            (["c fabsf128(f128) -> f128", "-0.1"], "0.1"),
            (["c abs({i8:4, unnamed i8:4, u8:3}) -> {i8:4, unnamed u8:4, u8:3}", "{-2, 7}"],
             "{-2, 7}"),
            (["c labs({f16, i16}) -> {f16, i16}", "{0.1, 0}"], "{0.1, 0}"),
            (["c labs({f16, i16}) -> {u16, i16}", "{-6e-8, 0}"], "{32769, 0}"),
            (["c ldiv(u128) -> i128", "0x10000000000000007"], "7"),
            (["c inet_lnaof({u32}) -> u32", " { 0x0100007f } "], "1"),
        ]:
            with self.subTest(arguments[0]):
                self.assertEqual(self.c(*arguments), result + "\n")
        self.assertRegex(self.c("c malloc(usize) -> ptr", "1"), "^0x[0-9a-f]+\n$")
        self.assertEqual(self.c("c srand(u32)", "1"), "")
        self.assert_fails("no thread", "c free(thread)", library=["--lib", "libc.so.6"])

    def test_a_number_must_fit_its_type(self):
        for kind, word in [("{i8:4}", "{8}"), ("f16", "65520"), ("i128", str(2**127)),
                           ("u128", "-1")]:
            self.assert_fails("is not of the type", f"c abs({kind})", word)

    EVERYTHING = "{bool, packed {u8, i64}[2], union {f32, longdouble}, ptr}"
    SHUFFLE = f"c shuffle({EVERYTHING}) -> {EVERYTHING}"

    def test_inner_braces_may_be_left_out(self):
        for text in ["{true, {{1, -2}, {3, 4}}, {0}, A b}", "{true,1,-2,3,4,0,A}"]:
            self.assertEqual(self.c(self.SHUFFLE, text), "{false, {{3, 4}, {1, -2}}, {65}, null}\n")

    def test_errno_and_the_trace(self):
        result = self.attempt(GANGWAY, "call", "--lib", "libc.so.6", "--trace", "trace",
                              "c errno close(i32) -> i32", "-1")
        self.assertEqual((result.returncode, result.stdout, result.stderr),
                         (0, "-1\n", "gangway: errno 9: Bad file descriptor\n"))
        self.assertIn(b"close", self.read("trace"))

    def test_refusals(self):
        for cause, *arguments in [
            ("no library has the function 'absent'", "c absent()"),
            ("column 7: unknown type 'int'", "c abs(int)"),
            ("takes 1 argument, not 0", "c abs(i32)"),
            ("from 0 to 255", "c abs(u8)", "256"),
            ("'absent': cannot open it", "c strlen(ptr)", "@absent"),
            ("argument 1: expected '{' before '1'", "c abs({i32})", "1"),
            ("expected ',' and another member before '}'", "c abs({i32, i32})", "{1}"),
            ("expected '}' before ', 2}'", "c abs({i32})", "{1, 2}"),
            ("expected the end", "c abs({i32})", "{1} 2"),
            ("called by C", "upcall f()"),
            ("--classpath", "--classpath", ".", "c abs(i32)", "1"),
            ("cannot load 'absent.so'", "--lib", "absent.so", "c abs(i32)", "1"),
        ]:
            with self.subTest(cause):
                self.assert_fails(cause, *arguments)


class Values(CallTest):
    def test_values_come_back_as_they_went(self):
        for descriptor, words in {
            "Z": ["true", "false"],
            "B": ["-128", "127"],
            "C": ["0", "65535"],
            "S": ["-32768", "32767"],
            "I": ["-2147483648", "2147483647"],
            "J": ["-9223372036854775808", "9223372036854775807"],
            "F": ["0.1", "-3.4028235e+38", "1e-45", "NaN", "Infinity"],
            "D": ["0.1", "-0", "3", "1.7976931348623157e+308", "5e-324"],
            STRING: ["", "two words", "null", "Größe 😀", "@text", "[a,b]", "++", "%%", "{}", "list",
                     "a\nb", "12"],
        }.items():
            for word in words:
                with self.subTest(descriptor=descriptor, word=word):
                    self.assertEqual(self.call(echo(descriptor), word), word + "\n")

    def test_other_spellings(self):
        for descriptor, word, result in [
            ("Z", "TRUE", "true"), ("I", "0xffffffff", "-1"), ("B", "0X80", "-128"),
            ("I", "010", "10"), ("J", "0x100000000", "4294967296"), ("D", "-inf", "-Infinity"),
            ("D", "-.5", "-0.5"), (STRING, "--lib", "--lib"), (STRING, "--", "--"),
        ]:
            with self.subTest(word):
                self.assertEqual(self.call("--", echo(descriptor), word), result + "\n")

    def test_a_name_with_no_jni_symbol_does_not_get_that_of_another(self):
        self.assertEqual(self.call("static critical t/T.is_named()I"), "5\n")
        self.assert_fails("no JNI symbol", "static critical t/T/is.1named()I")

    def test_no_file_takes_the_place_of_a_closed_standard_stream(self):
        result = self.attempt("sh", "-c", '"$@" <&- >&- 2>&-', "sh", GANGWAY, "call", "--lib",
                              LIBRARY, "--trace", "trace", echo(STRING), "the result")
        self.assertEqual(result.returncode, 1)
        self.assertNotIn(b"the result", self.read("trace"))

    def test_a_file_is_a_byte_array(self):
        (self.folder / "bytes").write_bytes(b"\x00\xff\r\n")
        self.write("empty", "")
        self.assertEqual(self.call(echo("[B"), "@bytes"), "[0, -1, 13, 10]\n")
        self.assertEqual(self.call(echo(OBJECT), "@empty"), "[]\n")
        self.assertEqual(self.call(echo("[B"), "null"), "null\n")

    def test_a_critical_native_gets_an_array_in_place(self):
        self.write("text", "abc")
        self.assertEqual(self.call("static critical t/T.last([B)I", "@text"), "99\n")
        self.assertEqual(self.call("static critical t/T.last([B)I", "null"), "-1\n")
        self.assertEqual(self.call("static t/T.last([B)I", "@text"), "3\n")

    def test_an_ordinary_function_is_never_given_an_array_in_place(self):
        self.assert_fails("tried JavaCritical_t_T_critical and JavaCritical_t_T_critical___3B",
                          "static critical t/T.critical([B)D", "null")

    def test_arguments_survive_the_collections_that_later_ones_cause(self):
        (self.folder / "large").write_bytes(bytes(20 << 20))
        method = f"t/T.gather({STRING}I[B[B)[{OBJECT}"
        self.assertEqual(self.call("--trace", "t", method, "first", "5", "@large", "@large"),
                         "number 5\n[t.T, first, [B, [B]\n")
        self.assertIn(b"Collect", self.read("t"))

    def test_bad_values(self):
        for descriptor, word, cause in [
            ("Z", "1", "true or false"), ("B", "128", "-128 to 127"), ("C", "-1", "0 to 65535"),
            ("I", "2147483648", "not an int"), ("I", "0x100000000", "not an int"),
            ("I", "0x-1", "not an int"), ("I", "1.5", "whole number"), ("I", "", "not an int"),
            ("I", "null", "not an int"), ("J", "1,000", "not a long"), ("F", "1e39", "not a float"),
            ("D", "1,5", "not a double"), ("[B", "data.bin", "@FILE"), ("[I", "x", "not null"),
            ("[B", "@absent", "'absent': cannot open"), ("[B", "@.", "directory"),
            (STRING, os.fsdecode(b"\xff"), "not UTF-8"),
        ]:
            with self.subTest(descriptor=descriptor, cause=cause):
                self.assert_fails(cause, echo(descriptor), word)
        self.assert_fails("takes 1 argument, not 0", echo("I"))
        self.assert_fails("takes 1 argument, not 2", echo("I"), "1", "2")
        self.assert_fails("argument 2: 'x'", "static critical t/T.critical(ID)D", "1", "x")


class Calls(CallTest):
    def test_every_kind(self):
        for modifiers in ["", "static", "fast", "static fast synchronized", "synchronized"]:
            with self.subTest(modifiers):
                self.assertEqual(self.call(f"{modifiers} t/T.I(I)I", "-7"), "-7\n")
        self.assertEqual(self.call("static critical t/T.critical(ID)D", "3", "0.5"), "2.5\n")

    def test_the_receiver_is_an_instance_or_the_class(self):
        self.assertEqual(self.call(f"t/T.self(){OBJECT}"), "t.T\n")
        self.assertEqual(self.call(f"static t/T.self(){OBJECT}"), "java.lang.Class\n")

    def test_void_prints_nothing(self):
        self.assertEqual(self.call("static t/T.I(I)V", "1"), "")

    def test_a_native_that_is_registered_on_load(self):
        self.assertEqual(self.call("static t/Registered.answer()I"), "42\n")

    def test_an_exception(self):
        self.assert_fails("gangway: java.io.IOException: on purpose", "static t/T.fail()I")

    def test_a_missing_native_names_the_symbols(self):
        twins = "JavaCritical_t_T_absent and JavaCritical_t_T_absent__I and "
        for kind, first in [("", ""), ("fast", ""), ("critical", twins)]:
            self.assert_fails(f"tried {first}Java_t_T_absent and Java_t_T_absent__I",
                              f"static {kind} t/T.absent(I)D", "1")

    def test_errno(self):
        result = self.attempt(GANGWAY, "call", "--lib", LIBRARY, "static errno t/T.deny()I")
        self.assertEqual((result.returncode, result.stdout, result.stderr),
                         (0, "-1\n", "gangway: errno 13: Permission denied\n"))

    def test_a_crash_is_laid_at_the_natives_door(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self.assert_fails("native code crashed", "static t/T.crash()V", status=-signal.SIGSEGV)

    def test_a_cpp_exception_gets_one_line(self):
        shared, private = (["--lib", path] for path in os.environ["THROWERS"].split(":"))
        for library in shared, private:
            self.assert_fails(r"let a C++ exception out: std::out_of_range: two\x0alines",
                              "c parse()", library=library)
            for kind in "normal", "fast", "critical":
                self.assert_fails("exception out: int", f"static {kind} t/T.number()V",
                                  library=library)
        self.assert_fails("std::out_of_range", "static t/T.elsewhere()V", library=shared)
        for moment in "IN_CONSTRUCTOR", "IN_ON_LOAD":
            with unittest.mock.patch.dict(os.environ, {moment: "1"}):
                self.assert_fails(moment, "static t/T.number()V", library=shared)

    def test_a_library_for_another_machine_is_named_as_that(self):
        elf = Path(LIBRARY).read_bytes()
        for machine, content in [
            ("arm64", elf[:18] + b"\xb7" + elf[19:]),
            ("ELF machine 21", elf[:18] + b"\25" + elf[19:]),
            ("arm", elf[:4] + b"\1" + elf[5:18] + b"\x28" + elf[19:]),
            ("Windows", b"MZ" + bytes(99)), ("Apple's systems", b"\xcf\xfa\xed\xfe" + bytes(99)),
        ]:
            if content == elf:
                continue
            (self.folder / "other.so").write_bytes(content)
            for method in echo("I"), "c abs(i32)":
                self.assert_fails(f"it is built for {machine}, and this program for Linux on",
                                  method, "3", library=["--lib", "other.so"])

    def test_a_library_for_android_is_named_as_that(self):
        self.write("empty.c", "int unused;")
        self.write("note.s", """.section .note.android.ident, "a", %note
                                .long 8, 4, 1; .asciz "Android"; .long 21\n""")
        link = ["cc", "-shared", "-nostdlib", "-Wl,--no-as-needed,-z,noexecstack", "empty.c", "-o"]
        for needed, note, system in [("liblog.so", [], "Android on"),
                                     ("libc.so", ["note.s"], "Android on"),
                                     ("libc.so", [], "Android or musl on")]:
            self.quietly(*link, "needed.so", f"-Wl,-soname,{needed}")
            self.quietly(*link, "other.so", "./needed.so", *note)
            self.assert_fails(f"it is built for {system}", echo("I"), "3",
                              library=["--lib", "other.so"])

    def test_libraries(self):
        shutil.copy(LIBRARY, self.folder / "here.so")
        self.assertEqual(self.gangway("call", echo("I"), "3", "--lib=libm.so.6", "--lib=here.so"),
                         "3\n")
        self.write("text.so", "not a library")
        for name in ["absent.so", "text.so"]:
            self.assert_fails("cannot load '", echo("I"), "3", library=["--lib", name])
        self.assert_fails("--lib is required", echo("I"), "3", library=[], status=2)
        self.assert_fails("empty", echo("I"), "3", library=["--lib", ""], status=2)

    def test_a_trace(self):
        self.assertEqual(self.call("--trace", "call.pftrace", echo("I"), "3"), "3\n")
        summary = self.gangway("trace", "call.pftrace")
        self.assertIn("ThreadList::Register", summary)
        self.assertNotIn("cut off", summary)
        for name in ["LoadLibrary", "BindNative"]:
            self.assertIn(name.encode(), self.read("call.pftrace"))
        # Once as what is bound, and once as the call.
        self.assertEqual(self.read("call.pftrace").count(echo("I").encode()), 2)

    def test_a_trace_that_cannot_be_written_is_reported_and_the_call_goes_on(self):
        for path in ["absent/t", "/dev/full"]:
            result = self.attempt(GANGWAY, "call", "--lib", LIBRARY, "--trace", path,
                                  echo("I"), "3")
            self.assertEqual((result.returncode, result.stdout), (0, "3\n"))
            self.assertEqual(result.stderr.count(path), 1, result.stderr)


class RealLibraries(CallTest):
    def test_lz4(self):
        lz4 = debian_library("liblz4-java.so")
        bound = "static net/jpountz/lz4/LZ4JNI.LZ4_compressBound(I)I"
        self.assertEqual(self.gangway("call", *lz4, bound, "1000"), f"{1000 + 1000 // 255 + 16}\n")
        self.write("abc", "abc")
        xxh32 = "static fast net/jpountz/xxhash/XXHashJNI.XXH32([BIII)I"
        self.assertEqual(self.gangway("call", *lz4, xxh32, "@abc", "0", "3", "0"),
                         f"{0x32D153FF}\n")

    def test_zstd(self):
        name = f"static com/github/luben/zstd/Zstd.getErrorName(J){STRING}"
        self.assertEqual(self.gangway("call", *debian_library("libzstd-jni.so"), name, "-70"),
                         "Destination buffer is too small\n")

    def test_sqlite_needs_its_class_path(self):
        sqlite = debian_library("libsqlitejdbc.so")
        method = "synchronized org/sqlite/core/NativeDB.shared_cache(Z)I"
        self.assert_fails("--classpath", method, "false", library=sqlite)
        jars = f"{JARS}/lz4-java.jar:{JARS}/sqlite-jdbc.jar"
        self.assertEqual(self.gangway("call", *sqlite, "--classpath", jars, method, "false",
                                      "--on", "{}"), "0\n")

    def test_the_class_path_must_declare_the_native(self):
        lz4 = [*debian_library("liblz4-java.so"), "--classpath", JARS / "lz4-java.jar"]
        owner = "net/jpountz/lz4/LZ4JNI"
        for method, cause in [
            (f"{owner}.LZ4_compressBound(I)I", f"as 'static {owner}.LZ4_compressBound(I)I'"),
            (f"static {owner}.LZ4_compressBound(J)I", "declares the native otherwise"),
            (f"static {owner}.bound(I)I", "no native 'bound'"),
        ]:
            self.assert_fails(cause, method, "1", library=lz4)
        self.assert_fails("absent.jar", "--classpath", "absent.jar", echo("I"), "1")


if __name__ == "__main__":
    unittest.main()
