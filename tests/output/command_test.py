"""The command as a build system sees it: statuses, messages and files."""

import os
import random
import re
import stat
import string
import subprocess
import unittest

from harness import HERE, TARGETS, FolderTest

GANGWAY = os.environ["GANGWAY"]
METHODS = HERE / "methods.list"
GEN = ["gen", "--target", "x86_64"]
HOST_GEN = [*GEN, "--profile=host"]
ALL_OUTPUTS = ["-o", "out.o", "--header", "out.h", "--depfile", "out.d"]


class CommandTest(FolderTest):
    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def assert_refused(self, status: int, cause: str, *command: str | os.PathLike[str]) -> None:
        before = self.files()
        result = self.attempt(*map(str, command))
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertIn(cause, result.stderr.splitlines()[0])
        self.assertEqual(self.files(), before)


class Errors(CommandTest):
    def test_bad_methods(self) -> None:
        for line, cause in [
            ("static a/B.c(Q)V", "descriptor"),
            ("static a/B.c(" + "J" * 128 + ")V", "255"),
            ("a/B.c\\u0000()V", "zero character"),
            ("critical a/B.c()V", "must be static"),
            ("static synchronized critical a/B.c()V", "cannot be synchronized"),
            ("static critical a/B.c([[I)V", "cannot take a reference"),
            ("static critical a/B.c()[I", "cannot return a reference"),
        ]:
            with self.subTest(line[:50]):
                self.write("in.list", f"static a/B.good()V\n{line}\n")
                self.assert_refused(1, cause, GANGWAY, *GEN, *ALL_OUTPUTS, "in.list")
                self.assert_refused(1, "in.list:2", GANGWAY, "list", "in.list")
                self.assert_refused(1, cause, GANGWAY, "show", "--target", "arm", line)

    def test_bad_input(self) -> None:
        self.assert_refused(1, "absent.jar", GANGWAY, *GEN, *ALL_OUTPUTS, "absent.jar")
        self.assert_refused(1, "absent", GANGWAY, *GEN, *ALL_OUTPUTS, "--profile=absent", METHODS)
        self.assert_refused(1, "absent", GANGWAY, "profile", "absent")
        self.assert_refused(1, "`array` or `pointers`", GANGWAY, *GEN, *ALL_OUTPUTS, "--generic")

    def test_bad_usage(self) -> None:
        for cause, arguments in [
            ("unknown target 'mips'", ["gen", "--target", "mips", *ALL_OUTPUTS]),
            ("unknown target ''", ["gen", "--target", "", *ALL_OUTPUTS]),
            ("--output is required", GEN),
            ("'--taget'", ["gen", "--taget", "x86", *ALL_OUTPUTS]),
            ("c, registers, array or pointers", [*GEN, *ALL_OUTPUTS, "--entry", "stack"]),
            ("not a C identifier", [*GEN, *ALL_OUTPUTS, "--prefix", "a-b"]),
            ("not a C identifier", [*GEN, *ALL_OUTPUTS, "--prefix", ""]),
            ("name of its type", [*GEN, *ALL_OUTPUTS, "--prefix", "gangway"]),
            ("empty", [*GEN, *ALL_OUTPUTS, "--profile", ""]),
            ("empty", [*GEN, "-o", "out.o", "--header", ""]),
            ("from 0 to 16384", [*GEN, *ALL_OUTPUTS, "--trampolines", "16385"]),
            ("from 0 to 16384", [*GEN, *ALL_OUTPUTS, "--trampolines", "1e3"]),
            ("unknown subcommand 'generate'", ["generate"]),
        ]:
            with self.subTest(cause):
                self.assert_refused(2, cause, GANGWAY, *arguments, METHODS)
        self.assert_refused(2, "INPUT is required", GANGWAY, "list")
        self.assert_refused(2, "INPUT is required", GANGWAY, *GEN, *ALL_OUTPUTS)
        self.assert_refused(2, "stubs", GANGWAY)

    def test_standard_output_is_full_or_closed(self) -> None:
        for arguments in [
            ["list", str(METHODS)], ["profile", "host"], ["--help"], ["--version"],
            ["show", "--target", "x86", "a/B.c()V"],
        ]:
            for redirection in [">/dev/full", ">&-"]:
                with self.subTest(arguments=arguments, redirection=redirection):
                    shell = ["sh", "-c", f'"$@" {redirection}', "sh", GANGWAY]
                    self.assert_refused(1, "cannot write standard output", *shell, *arguments)

    def test_natives_that_would_link_to_one_symbol(self) -> None:
        self.write("in.list", "a/B.c()I\na/B.c()J\n")
        self.assert_refused(1, "Java_a_B_c__", GANGWAY, *GEN, *ALL_OUTPUTS, "--link-natives",
                            "in.list")

    def test_a_name_with_no_jni_symbol_is_not_linked(self) -> None:
        gen = [*GEN, *ALL_OUTPUTS, "in.list"]
        for lines in ["a/1b.c()V\n", "a/B.0c()V\n", "a/B.c(I)V\na/B.c(La/2b;)V\n"]:
            with self.subTest(lines):
                self.write("in.list", lines)
                self.assert_refused(1, "no JNI symbol", GANGWAY, *gen, "--link-natives")
                self.gangway(*gen)
                self.assertNotRegex(self.read("out.o"), rb"Java_a_(1b|B_0c|B_c__La_2b)")
        self.assertIn(b"natives_call_a_B_c__La_2b_2 ", self.read("out.h"))

    def test_no_natives_is_said_and_gives_an_empty_table(self) -> None:
        self.write("in.list", "# Nothing yet.\n")
        result = self.attempt(GANGWAY, *HOST_GEN, *ALL_OUTPUTS, "in.list")
        self.assertEqual(result.returncode, 0)
        self.assertIn("no native methods", result.stderr)
        self.write("main.c",
                   '#include "out.h"\nint main(void) { return natives_table.method_count; }')
        self.quietly("cc", "main.c", "out.o")
        self.quietly("./a.out")


class Files(CommandTest):
    def test_a_failure_leaves_old_files_whole(self) -> None:
        for name in ["out.o", "out.h", "out.d"]:
            self.write(name, "old")
        gen = [GANGWAY, *GEN, str(METHODS), "--header", "out.h", "--depfile", "out.d"]
        self.assert_refused(1, "No such file", *gen, "-o", "absent/out.o")
        self.assert_refused(1, "Is a directory", *gen, "-o", ".")
        self.assert_refused(1, "No space left", *gen, "-o", "/dev/full")
        self.assert_refused(1, "two outputs", *gen, "-o", "./out.h")
        # The depfile fits, and the object does not.
        limited = ["sh", "-c", 'ulimit -f 2 && "$@"', "sh", GANGWAY, *GEN, str(METHODS)]
        self.assert_refused(1, "'out.o': File too large", *limited, "--depfile=out.d", "-oout.o")

    def test_an_input_is_never_overwritten(self) -> None:
        self.write("in.list", "a/B.c()V\n")
        self.write("p.toml", self.gangway("profile", "host"))
        gen = [GANGWAY, *GEN, "--profile", "p.toml", "in.list"]
        self.assert_refused(1, "also an input", *gen, "-o", "./in.list")
        self.assert_refused(1, "also an input", *gen, "-o", "out.o", "--header", "p.toml")

    def test_links_and_pipes_stay_what_they_are(self) -> None:
        (self.folder / "link.o").symlink_to("real.o")
        self.gangway(*GEN, "-o", "link.o", METHODS)
        self.assertTrue((self.folder / "link.o").is_symlink())
        piped = subprocess.check_output([GANGWAY, *GEN, "-o", "/dev/stdout", METHODS])
        self.assertEqual(piped, self.read("real.o"))

    def test_the_mode_follows_the_umask(self) -> None:
        self.quietly("sh", "-c", 'umask 027 && "$@"', "sh", GANGWAY, *GEN, "-o", "out.o", METHODS)
        self.assertEqual(stat.S_IMODE((self.folder / "out.o").stat().st_mode), 0o640)

    def test_the_same_methods_give_the_same_bytes(self) -> None:
        lines = self.gangway("list", METHODS).splitlines(keepends=True)
        random.Random(1).shuffle(lines)
        self.write("[a,b]", "".join(lines[:7]))
        self.write("rest", "".join(lines[5:]))
        for target in TARGETS:
            with self.subTest(target):
                self.gangway("gen", "--target", target, "-o", "1.o", "--header", "1.h", METHODS)
                # A different heap shows bytes that were never set.
                self.quietly("env", "MALLOC_PERTURB_=165", GANGWAY, "gen", "--target", target,
                             "-o", "2.o", "--header", "2.h", "rest", "[a,b]")
                self.assertEqual(self.read("1.o"), self.read("2.o"))
                self.assertEqual(self.read("1.h"), self.read("2.h"))

    def check_depfile(self, target: str, name: str) -> None:
        """Each tool rebuilds the target if the input is newer, and not for any other file."""
        self.write("Makefile", "%.o:\n\ttouch $@\ninclude out.d\n")
        for newer, status in ("aXb", 0), (name, 1):
            os.utime(self.folder / newer, (2**31 - 1,) * 2)
            self.assertEqual(self.attempt("make", "-rq", target).returncode, status)
        escaped = re.sub("[$ :]", r"$\g<0>", target)
        self.write("build.ninja", "rule r\n  command = true\n  depfile = out.d\n  deps = gcc\n"
                   f"build {escaped}: r\n")
        self.quietly("ninja")
        listed = self.quietly("ninja", "-t", "deps", target).splitlines()[1:-1]
        self.assertEqual([line[4:] for line in listed], [name, "p.toml"])

    def test_make_and_ninja_read_a_path_in_the_depfile_or_it_is_refused(self) -> None:
        self.write("aXb", "")
        self.write("p.toml", self.gangway("profile", "plain"))
        marks = [*string.punctuation.replace("/", ""), " ", "\t", "\n", "\x7f", "\u00e9", "[X]",
                 "(x)", "\\ ", "\\#", "\\:"]
        names = [form % mark for mark in marks for form in ("a%sb", "%sb", "a%s")]
        cases = [("out.o", name) for name in [*names, "~root", "define"]]
        accepted = set()
        for target, name in cases + [(f"t{mark}u.o", "in.list") for mark in marks]:
            with self.subTest(target=target, name=name):
                self.write(name, "c f()\n")
                result = self.attempt(GANGWAY, *GEN, "--profile=p.toml", "-o", target,
                                      "--depfile=out.d", "--", name)
                if result.returncode == 0:
                    accepted |= {name, target}
                    self.check_depfile(target, name)
                else:
                    self.assertIn("a depfile cannot name", result.stderr)
                for used in name, ".ninja_deps", ".ninja_log":
                    (self.folder / used).unlink(missing_ok=True)
        self.assertLessEqual({f"a{mark}b" for mark in " #$:%+,@()~\u00e9"} | {"t u.o"}, accepted)

    def test_the_depfile_leaves_out_an_awkward_workspace(self) -> None:
        self.folder /= "label=o'brien"
        self.folder.mkdir()
        self.write("aXb", "")
        self.write("in.list", "c f()\n")
        self.write("p.toml", self.gangway("profile", "plain"))
        self.gangway(*GEN, "--profile", self.folder / "p.toml", *ALL_OUTPUTS,
                     self.folder / "in.list")
        self.check_depfile("out.o", "in.list")


class Options(CommandTest):
    def test_the_target_is_this_machine_by_default(self) -> None:
        self.gangway("gen", "-o", "default.o", METHODS)
        self.gangway("gen", "--target", os.environ["TARGET"], "-o", "named.o", METHODS)
        self.assertEqual(self.read("default.o"), self.read("named.o"))
        self.assertIn(f"target {os.environ['TARGET']},", self.gangway("show", "a/B.c()V"))

    def test_overrides_equal_an_edited_profile(self) -> None:
        original = self.gangway("profile", "host")
        self.gangway(*HOST_GEN, "-o", "plain.o", METHODS)
        for key, value in [("entry", "array"), ("transition", "cas"), ("polls", "call")]:
            with self.subTest(key):
                self.write("p.toml", re.sub(rf'(?m)^{key} = "\w+"', f'{key} = "{value}"', original))
                self.gangway(*GEN, "--profile", "p.toml", "-o", "file.o", METHODS)
                self.gangway(*HOST_GEN, f"--{key}", value, "-o", "option.o", METHODS)
                self.assertEqual(self.read("option.o"), self.read("file.o"))
                self.assertNotEqual(self.read("option.o"), self.read("plain.o"))

    def test_policy_flags_equal_an_edited_profile(self) -> None:
        original = self.gangway("profile", "host")
        gen = ["gen", "--target", "arm64", str(METHODS)]
        self.gangway(*gen, "--profile=host", "-o", "plain.o")
        for key in ["frame_records", "sign_returns"]:
            with self.subTest(key):
                self.write("p.toml", original.replace(f"{key} = false", f"{key} = true"))
                self.gangway(*gen, "--profile", "p.toml", "-o", "file.o")
                self.gangway(*gen, "--profile=host", "--" + key.replace("_", "-"), "-o", "option.o")
                self.assertEqual(self.read("option.o"), self.read("file.o"))
                self.assertNotEqual(self.read("option.o"), self.read("plain.o"))

    def test_patterns_take_one_value_each(self) -> None:
        self.write("in.list", "".join(f"static a/B.{name}()V\n" for name in "cdefg"))
        listed = self.gangway("list", "--fast", "*.c", "--fast", "*.d", "--critical", "*.e",
                              "--errno", "*.e", "--include", "a.B", "--exclude", "*.g", "in.list")
        self.assertEqual(listed.splitlines(), [
            "static fast a/B.c()V", "static fast a/B.d()V", "static critical errno a/B.e()V",
            "static a/B.f()V",
        ])

    def test_a_critical_method_with_arrays_links_to_no_ordinary_function(self) -> None:
        self.write("in.list", "static critical a/B.c([I)V\nstatic critical a/B.d(I)V\n")
        self.gangway(*HOST_GEN, "--link-natives", "-oout.o", "in.list")
        self.assertEqual(sorted(re.findall(r"U (\w+)", self.quietly("nm", "-u", "out.o"))),
                         ["JavaCritical_a_B_c", "Java_a_B_d"])

    def test_a_generic_header_has_only_the_unions_that_fit_its_slots(self) -> None:
        for slot, unions in (4, []), (8, ["value", "c_value"]):
            self.write("vm.toml", f'version = 1\nname = "vm"\nentry = "array"\n[layout64]\n'
                       f"array_slot_size = {slot}\n[layout64.method]\nnative = 0\nprepared = 8\n")
            self.gangway("gen", "--generic", "--target=x86_64", "--profile=vm.toml", "-oout.o",
                         "--header=out.h")
            header = (self.folder / "out.h").read_text()
            self.assertEqual(re.findall(r"typedef union natives_(\w+)", header), unions)
            self.assertNotIn("uint32_t l;", header)

    def test_overloads_link_by_long_names_even_if_one_is_left_out(self) -> None:
        self.write("in.list", "a/B.c(I)V\na/B.c([La/B;)V\na/B.d(I)V\na/B.d(J)V\na/B.e_f(I)V\n")
        self.gangway(*HOST_GEN, "--link-natives", "--exclude=a/B.d(J)V", "-oout.o", "in.list")
        self.assertEqual(
            sorted(self.quietly("nm", "-u", "-j", "out.o").split()),
            ["Java_a_B_c__I", "Java_a_B_c___3La_B_2", "Java_a_B_d__I", "Java_a_B_e_1f"],
        )

    def test_equal_stubs_are_shared(self) -> None:
        self.write("in.list", "static fast a/B.c(I)V\nstatic fast x/Y.z(I)V\n"
                   "static fast a/B.d(II)V\nstatic a/B.e(I)V\n")
        self.gangway(*GEN, "-o", "out.o", "in.list")
        rows = [line.split() for line in self.quietly("readelf", "-sW", "out.o").splitlines()]
        sections = {row[-1].removeprefix("natives_stub_static_"): row[-2]
                    for row in rows if row and "_stub_" in row[-1] and "FUNC" in row}
        self.assertEqual(sorted(sections), ["V_I", "fast_V_I", "fast_V_II"])
        self.assertEqual(sections["fast_V_I"], sections["fast_V_II"])
        self.assertNotEqual(sections["fast_V_I"], sections["V_I"])

    def test_the_readme_shows_a_real_stub(self) -> None:
        [stub] = re.findall(r"(?s)```asm\n(.*?)```", (HERE / "../../README.md").read_text())
        listing = self.gangway("show", "--target", "x86_64", "c cos(f64) -> f64")
        instructions = " ".join(re.findall(r"(?m)^  [0-9a-f]{4} (.*)", listing))
        self.assertIn(" ".join(re.sub(";.*", "", stub).split()), " ".join(instructions.split()))

    def test_the_manual_has_every_subcommand_and_option(self) -> None:
        manual = (HERE / "../../command/gangway.1").read_text().replace("\\-", "-")
        section = self.gangway("--help").partition("Subcommands:\n")[2].partition("\n\n")[0]
        subcommands = re.findall(r"(?m)^  (\w+)", section)
        self.assertIn("gen", subcommands)
        for name in subcommands:
            self.assertIn(f"gangway {name}", manual)
            for option in re.findall(r"--[a-z-]+", self.gangway(name, "--help")):
                self.assertIn(option, manual)


if __name__ == "__main__":
    unittest.main()
