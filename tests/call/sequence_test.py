"""The values and the options of `gangway call`: several calls, names, outputs, checks and logs."""

import os
import struct
import subprocess
import unittest
from pathlib import Path

import call_test
from call_test import GANGWAY, LIBRARY, OBJECT, STRING, echo

BOX = ["--classpath", os.environ["BOX_CLASSES"]]
JDK = os.environ["JDK"]
BUFFER = "Ljava/nio/ByteBuffer;"


class Arguments(call_test.CallTest):
    def test_arrays_are_read_as_they_are_printed(self):
        for descriptor, word in {
            "[Z": "[true, false]", "[B": "[-128, 127]", "[C": "[65535]", "[S": "[]",
            "[I": "[4]", "[J": "[-9223372036854775808, 1]", "[F": "[0.1, NaN]", "[D": "[5e-324]",
            f"[{STRING}": "[one, null, two words]",
        }.items():
            with self.subTest(descriptor):
                self.assertEqual(self.call(echo(descriptor), word), word + "\n")

    def test_other_forms(self):
        (self.folder / "ints").write_bytes(struct.pack("=2i", 1, -2))
        for descriptor, word, printed in [
            ("[I", "int[3]", "[0, 0, 0]"), ("[I", "int[]{ 1,2, }", "[1, 2]"),
            ("[I", "{1, 2}", "[1, 2]"), ("[I", "@ints", "[1, -2]"), ("[B", "utf8:é", "[-61, -87]"),
            ("[[I", "[[1], [], null, int[2]]", "[[1], [], null, [0, 0]]"),
            ("[[I", "int[][1]", "[null]"), (f"[{STRING}", "String[1]", "[null]"),
            (f"[{OBJECT}", "[a, utf8:a, long[]{7}]", "[a, [97], [7]]"),
            (BUFFER, "[1, 2]", "[1, 2]"), (BUFFER, "byte[2]", "[0, 0]"), (BUFFER, "utf8:", "[]"),
            (BUFFER, "direct:short[]{1}", "[1, 0]"), ("Lnot/Known;", "{}", "not.Known{}"),
            ("Lt/Box;", "{count = 3, data=[1, 2], next={}}",
             "t.Box{count=3, data=[1, 2], next=t.Box}"),
            ("Lt/Box;", "t.Box$Big{weight=0.5}",
             "t.Box$Big{weight=0.5, count=0, data=null, next=null}"),
        ]:
            with self.subTest(word):
                self.assertEqual(
                    self.call(*BOX, "--checked", "--move-objects", echo(descriptor), word,
                              "--as", "r", "--print", "r"), printed + "\n")
        self.assertEqual(self.call(*BOX, echo("Ljava/lang/Class;"), "t.Box"), "java.lang.Class\n")

    def test_constructors(self):
        for word, x, label in [
            ("(1, a)", 4, "a8"), ("t.Point(J)(1)", 4, "long8"),
            ("(ILjava/lang/String;)(1, f(x, y))", 4, "f(x, y)8"),
            ("(5000000000)", 705032707, "long8"), ("(t.Point(1, a), {count=10})", 17, "a88"),
        ]:
            with self.subTest(word):
                self.assertEqual(
                    self.call(*BOX, "--checked", "--move-objects", echo("[Lt/Point;"),
                              f"[{word}, null]"),
                    f"[t.Point{{x={x}, label={label}, side=RIGHT}}, null]\n")
        self.assertEqual(self.call(*BOX, "--let", "p=t.Point[]{(1, a)}", echo("I"), "%p.0.x"),
                         "4\n")
        self.assertEqual(self.call(echo(f"[{OBJECT}"), "[java.lang.Long(J)(5), "
                                   "java.lang.String([B)(utf8:a), java.util.ArrayList()]",
                                   "--as", "r", "--print", "r"), "[5, a, []]\n")
        self.assertEqual(self.call(echo(f"[{STRING}"), "[:), (]"), "[:), (]\n")
        for word, cause in [
            ("(1)", "several constructors"), ("(1, 2, 3)", "it has (ILjava/lang/String;), "),
            ("()", "no constructor '()V'"), ("(II)(1)", "CLASS(DESCRIPTOR)(ARG, ...)"),
            ("(x, a)", "no known constructor"), ("(-2, a)", "t.Point$Negative: -2 is negative"),
        ]:
            with self.subTest(word):
                self.assert_fails(cause, *BOX, echo("Lt/Point;"), word)

    def test_text_stays_text(self):
        for descriptor in STRING, OBJECT:
            for word in ["%x", "byte[2]", "[1]", "{}", "utf8:a", "string:a"]:
                self.assertEqual(self.call(echo(descriptor), word), word + "\n")
        self.assertEqual(self.call("--", echo(STRING), "--then"), "--then\n")
        self.assertEqual(self.call("--let", "x=string:%y", echo(STRING), "%x"), "%y\n")

    def test_text_of_every_length_survives_modified_utf8(self):
        texts = ["a" * before + odd + "b" * after for odd in ["", "\x7f", "é", "€", "😀"]
                 for before in (0, 7, 15, 16, 17, 33) for after in (0, 14, 15, 16, 40)]
        calls = [word for text in texts
                 for word in ("--then", f"static t/T.recode({STRING}){STRING}", text)]
        self.assertEqual(self.call(*calls[1:]).split("\n"), [*texts, ""])

    def test_bad_values(self):
        self.write("odd", "12345")
        for descriptor, word, cause in [
            ("[I", "[1, x]", "element 2: 'x' is not an int"), ("[I", "[1,", "do not match"),
            ("[I", "[1]]", "do not match"), ("[I", "int[-1]", "TYPE[LENGTH]"),
            ("[I", "byte[1]", "has the type byte[], not int[]"), ("[I", "1", "int[LENGTH]"),
            ("[I", "@odd", "has 5 bytes"), ("[I", "int{1}", "an array is int[]"),
            ("[J", "long[2000000000]", "OutOfMemoryError"), (BUFFER, "String[1]", "byte[LENGTH]"),
            (f"[{OBJECT}", "[" * 40 + "]" * 40, "32 deep"), ("Lt/Box;", "3", "{} for a blank one"),
            ("Lt/Box;", "{size=1}", "no field 'size': it has count, data, next"),
            ("Lt/Box;", "{count}", "FIELD=VALUE"), ("Lt/Box;", "t.Bx{}", "'t/Bx'"),
        ]:
            with self.subTest(word):
                self.assert_fails(cause, *BOX, echo(descriptor), word)


class Sequences(call_test.CallTest):
    def test_results_and_objects_go_to_later_calls(self):
        self.assertEqual(self.call(
            *BOX, "--move-objects", "--let", "box=t.Box{count=%n, data=byte[5]}",
            echo("J"), "7", "--as", "n", "--then", echo("B"), "%n", "--then", echo("D"), "%n",
            "--then", "add", "%box.data.length", "--on", "%box", "--print", "box.count",
            "--then", echo(STRING), "text", "--as", "s", "--then", echo(OBJECT), "%s"),
            "7\n7\n12\n12\ntext\n")

    def test_a_class_has_one_receiver(self):
        self.assertEqual(self.call(*BOX, "add", "1", "--then", "Box.add", "2", "--on", "{}",
                                   "--then", "t.Box.add", "3", "--print", "0.count"),
                         "1\n2\n4\n4\n")

    def test_printing_and_saving(self):
        fill = f"static t/T.fill({BUFFER}I)V"
        self.assertEqual(self.call("--save", "1=first", "--let", "b=direct:byte[2]", fill, "%b",
                                   "65", "--print", "1", "--then", fill, "%b", "66",
                                   "--save", "b=a=b", "--save", "%b=/dev/stdout",
                                   "--print", "b.capacity"),
                         "[65, 65]\nBB2\n")
        self.assertEqual((self.read("first"), self.read("a=b")), (b"AA", b"BB"))

    def test_repeats(self):
        result = self.attempt_call(*BOX, "add", "2", "--repeat", "50")
        self.assertEqual(result.stdout, "100\n")
        self.assertRegex(result.stderr, r"^gangway: add: [0-9.]+ ns a call, the mean of 49\n$")

    def test_mistakes_are_found_before_the_first_call(self):
        for cause, *arguments in [
            ("call 2, 'add': argument 1: 'x' is not an int", "--then", "add", "x"),
            ("argument 1: no --let or --as gives the name 'm'", "--as", "n", "--then", "add", "%m"),
            ("no native 'absent'", "--then", "absent"), ("name 'x'", "--print", "x"),
            ("no argument 2", "--print", "2"), ("no argument 0", "--print", "0"),
            ("is static", "--on", "{}"), ("given twice", "--as", "a", "--let", "a=@a"),
            ("given twice", "--as", "a", "--as", "b"), ("no result", "--then=t/T.f()V", "--as=a"),
            ("--let a: '3' is not a value that shows its type", "--let", "a=3"),
            ("by itself", "--then", "c abs(i32)", "1"),
        ]:
            with self.subTest(cause):
                self.assert_fails(cause, *BOX, echo("I"), "1", *arguments)

    def test_other_mistakes(self):
        for cause, *arguments in [
            ("still to come", echo("I"), "%n", "--as", "n"),
            ("its own value", "--let", "a=Object[]{%a}", echo(OBJECT), "%a"),
            ("from -128 to 127", echo("I"), "300", "--as", "n", "--then", echo("B"), "%n"),
            ("is no object", echo("I"), "3", "--as", "n", "--then", echo(OBJECT), "%n"),
            ("no bytes to save", echo("I"), "3", "--as", "n", "--save", "n=file"),
            ("input", echo("[B"), "[1]", "--as", "n", "--save", f"n={LIBRARY}"),
            ("call 1, 'static t/T.fail()I': java.io.IOException", "static t/T.fail()I",
             "--then", echo("I"), "1"),
            ("have to come first?", f"static t/T.length({OBJECT})I", "null"),
            ("make anything else with --let", f"static t/T.length({OBJECT})I", "byte[2]"),
            ("Error: outer; caused by java.lang.Error: inner", "static t/T.wrap()V"),
            ("no use for --repeat", "c abs(i32)", "1", "--repeat", "2"),
        ]:
            with self.subTest(cause):
                self.assert_fails(cause, *arguments)
        for option in "--repeat=0", "--as=1x", "--let=x", "--save=x":
            self.assert_fails("is not", echo("I"), "1", option, status=2)

    def test_an_ambiguous_name_lists_the_natives(self):
        result = self.attempt_call(*BOX, "overloaded", "1")
        self.assertEqual((result.returncode, sorted(result.stderr.splitlines()[1:])),
                         (1, [f"  'static t/Box.overloaded({t})I'" for t in "IJ"]))
        for name in "overloaded(J)I", "Box.overloaded(J)I":
            self.assertEqual(self.call(*BOX, name, "1"), "64\n")
        self.assertIn("but it has\n  't/Box.add(I)I'", self.attempt_call(*BOX, "Bx.add").stderr)

    def test_the_jdks_natives_do_not_make_a_name_ambiguous(self):
        jdk = ["--classpath", f"{JDK}/jmods/java.base.jmod"]
        self.assertEqual(self.call(*jdk, *BOX, "init"), "8\n")
        self.assertIn("java/util/zip/Deflater.init", self.attempt_call(*jdk, "Deflater.init",
                                                                       "1", "0", "false").stderr)

    def test_an_initialisers_writes_are_found_among_much_code_or_it_is_refused(self):
        def read_after(classes):
            calls = "".join(f"C{n}.all();" for n in range(classes))
            self.write("A.java", "class Set { static int n; static void it() { n = 7; } }"
                       f"class A {{ static {{ {calls} Set.it(); }} "
                       'A() { throw new Error("saw " + Set.n); } }' + "".join(
                           f"class C{n} {{ static void all() {{ int i = 0; {'++i;' * 20000} }} }}"
                           for n in range(classes)))
            self.quietly(f"{JDK}/bin/javac", "-d", ".", "A.java")
            return self.attempt_call("--classpath", ".", echo("LA;"), "A()").stderr

        self.assertIn("saw 7", read_after(10))
        self.assertIn("A.<clinit>()V cannot run: it reaches too much", read_after(30))

    def test_bytecode(self):
        self.assertEqual(self.call(*BOX, "callsJava"), "6\n")
        result = self.attempt_call(*BOX, "--skip-bytecode", "callsJava")
        self.assertEqual((result.returncode, result.stdout), (0, "1\n"))
        self.assertIn("t/Box.inJava()I", result.stderr)

    def test_bytecode_that_cannot_run_is_seen_even_if_a_native_clears_the_error(self):
        for options, status in ([], 0), (["--checked"], 1):
            result = self.attempt_call(*BOX, *options, "clearsLambda")
            self.assertEqual(result.returncode, status)
            self.assertRegex(result.stderr, r"t/Point.lambda..V cannot run: .*--skip-bytecode")

    def test_a_natives_arguments_outlast_the_initialiser_that_it_causes(self):
        self.assertEqual(self.call(*BOX, "--checked", "--move-objects", "originPlusLength", "four"),
                         "7\n")

    def test_a_native_sees_what_its_initialiser_stores_in_another_class(self):
        self.assertEqual(self.call(*BOX, "--checked", "--move-objects", "Point$Preset.level"),
                         "6\n")

    def test_an_enums_constant_is_given_by_name(self):
        sides = [*BOX, "--checked", "--move-objects", echo("[Lt/Point$Side;")]
        self.assertEqual(self.call(*sides, "[RIGHT, null, LEFT]"), "[RIGHT, null, LEFT]\n")
        self.assert_fails("has no constant 'UP'", *sides, "[UP]")

    def test_natives_have_the_users_locale(self):
        for locale, longest in ("C", "1\n"), ("C.UTF-8", "6\n"):
            self.assertEqual(self.quietly("env", f"LC_ALL={locale}", GANGWAY, "call", "--lib",
                                          LIBRARY, "static t/T.longestCharacter()I"), longest)

    def test_a_receiver_is_constructed(self):
        preset = [*BOX, "Point$Preset.abscissa"]
        self.assertEqual(self.call(*preset) + self.call(*preset, "--on", "{}"), "-1\n0\n")
        self.assert_fails("give one with --on", *BOX, "init", "--then", "Point.abscissa")
        self.assertEqual(self.call(*BOX, "Point.abscissa", "--on", "(4, a)"), "7\n")

    def test_a_property(self):
        self.assertEqual(self.call("-Da.b=c=d", f"static t/T.property({STRING}){STRING}", "a.b"),
                         "c=d\n")

    def test_objects_move_on_request(self):
        moves = f"static t/T.moves({OBJECT})Z"
        self.assertEqual(self.call(moves, "a") + self.call("--move-objects", moves, "a"),
                         "false\ntrue\n")

    def test_the_log(self):
        mix = f"t/T.mix(BFJ{OBJECT})D"
        result = self.attempt_call(
            *BOX, "--log-jni", "--move-objects", f"static {mix}", "0", "0", "0", "null",
            "--then", "static t/T.chatter()V", "--then", "add", "2", "--on", "{count=1}")
        lines = [line.removeprefix("gangway: [main] ") for line in result.stderr.splitlines()]
        self.assertEqual(lines[lines.index("ExceptionClear()") + 1:], [
            f'GetStaticMethodID(class t/T, "mix", "(BFJ{OBJECT})D") = {mix}',
            r'NewStringUTF("a\x0ab") = String "a\x0ab"',
            rf'CallStaticDoubleMethod(class t/T, {mix}, -2, 0.5, 1099511627776, String "a\x0ab")'
            " = 1099511627774.5",
            f"CallStaticDoubleMethodA(class t/T, {mix}, -1, 0.25, 4, null) = 3.25",
            r'DeleteLocalRef(String "a\x0ab")',
            "NewObjectArray(2, class t/T, null) = [Lt/T;{2}",
            "GetObjectArrayElement([Lt/T;{2}, 2) throws java.lang.ArrayIndexOutOfBoundsException: "
            "start 2, count 1, length 2",
            "ExceptionClear()",
            'FindClass("t/Box") = class t/Box',
            'GetFieldID(class t/Box, "count", "I") = t/Box.count',
            "GetIntField(t/Box, t/Box.count) = 1",
            "SetIntField(t/Box, t/Box.count, 3)",
            "GetIntField(t/Box, t/Box.count) = 3",
        ])


class Guards(call_test.CallTest):
    TOUCH = "static t/T.touch(IIZ)V"
    # The function that releases each, its size, and that of the zero after it.
    COPIES = [("ReleaseByteArrayElements", 13, 0), ("ReleasePrimitiveArrayCritical", 13, 0),
              ("ReleaseStringUTFChars", 5, 1), ("ReleaseStringChars", 10, 2),
              ("ReleaseStringCritical", 10, 0)]

    def misuse(self, *arguments):
        result = self.attempt_call("--checked", *arguments)
        report, verdict = result.stderr.splitlines()
        self.assertEqual((result.returncode, verdict),
                         (1, "gangway: checked mode found 1 misuse of JNI"))
        return report

    def test_checked_mode_finds_a_write_outside_either_end(self):
        for how, (function, size, _) in enumerate(self.COPIES):
            for offset in 0, size - 1:
                arguments = self.TOUCH, str(how), str(offset), "true"
                if "String" in function:
                    self.assertIn("a write to the string's characters", self.misuse(*arguments))
                else:
                    self.call("--checked", *arguments)
            for offset in -64, -1, size, size + 63:
                where = "before the start" if offset < 0 else "past the end"
                self.assertEqual(
                    self.misuse(self.TOUCH, str(how), str(offset), "true"),
                    f"gangway: JNI misuse in {self.TOUCH}: {function} found a write {where}, "
                    f"at byte {offset} of {size}")

    def test_checked_mode_finds_a_wrong_release(self):
        for how, cause in enumerate(["JNI did not hand out", "another array",
                                     "in no critical section", "another address"]):
            self.assertIn(cause, self.misuse("static t/T.releaseWrongly(I)V", str(how)))

    def test_guarded_critical_sections_behave_as_the_array_itself(self):
        arguments = "static t/T.share([B)V", "byte[4]", "--print=1"
        self.assertEqual(self.call(*arguments), "[1, 2, 3, 4]\n")
        checked = self.attempt_call("--checked", "--move-objects", *arguments)
        self.assertEqual(checked.stdout, "[1, 2, 3, 4]\n")
        self.assertIn("SetByteArrayRegion was called inside the critical section", checked.stderr)

    def test_checked_mode_guards_the_commands_direct_buffers(self):
        arguments = "static t/T.poke(Ljava/nio/ByteBuffer;I)V", "byte[4]"
        self.call("--checked", *arguments, "3")
        self.assertIn("a direct buffer found a write past the end, at byte 4 of 4",
                      self.misuse(*arguments, "4"))

    def test_a_sanitized_library_is_stopped_one_byte_outside(self):
        self.quietly("gcc", "-shared", "-fPIC", "-fsanitize=address", "-o", "asan.so",
                     f"-I{JDK}/include", f"-I{JDK}/include/linux",
                     Path(__file__).with_name("probes.c"))
        asan = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
        call = ["env", f"LD_PRELOAD={asan}", "ASAN_OPTIONS=symbolize=0:detect_leaks=0", GANGWAY,
                "call", "--lib", "asan.so"]
        for how, (_, size, zero) in enumerate(self.COPIES):
            for offset in 0, size + zero - 1:
                self.quietly(*call, self.TOUCH, str(how), str(offset), "false")
            for offset, writes, options in [(-1, False, ["--checked"]), (size + zero, False, []),
                                            (size + zero, True, ["--checked"])]:
                words = map(str, (how, offset, writes))
                result = self.attempt(*call, *options, self.TOUCH, *words)
                self.assertIn("AddressSanitizer", result.stderr)
                self.assertIn("WRITE of size 1" if writes else "READ of size 1", result.stderr)


if __name__ == "__main__":
    unittest.main()
