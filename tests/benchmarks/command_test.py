"""`gangway bench`. What it says of times is tested on saved runs whose figures are made up."""

import json
import os
import sys
import unittest

from harness import HERE, FolderTest

ROOT = HERE.parent.parent
STORED = ROOT / "tests/release/0.1.0/stored"
FAST = "NativeDowncallStaticFast"

PROFILE = """version = 1
name = "mine"
policy.local_frames = "none"
[layout64]
reference_size = 4
thread = { flags = 0, state = 4, exception = 8, top_frame = 16, jni_env = 24, self = 32 }
entry_points.suspend = 40
method = { native = 8, declaring_class = 0 }
"""

REGISTERS = """[registers.x86_64]
thread = "{}"
method = "rbx"
core_arguments = ["rbp", "r12"]
float_arguments = []
preserved = {}
stack_slot_size = 4
stack_offset = 4096
"""


def rows_of(report):
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in report.splitlines()]
    return {row[0]: row[1:] for row in list(filter(None, cells))[2:]}


class BenchTest(FolderTest):
    def time(self, *arguments):
        done = self.attempt(os.environ["GANGWAY"], "bench", "--seconds", "0", *arguments)
        self.assertEqual(done.returncode, 0, (arguments, done.stderr))
        self.assertIn("round 9 of 9", done.stderr)
        return done

    def rows(self, *arguments):
        return rows_of(self.time(*arguments).stdout)

    def assert_refused(self, cause, *arguments, status=1):
        done = self.attempt(os.environ["GANGWAY"], "bench", *arguments)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertEqual(len(done.stderr.splitlines()), status, done.stderr)
        self.assertIn(cause, done.stderr)

    def profile(self, more):
        self.write("mine.toml", PROFILE + more + "\n")
        return "--profile", "mine.toml"

    def saved(self, name, times, **more):
        self.write(name, json.dumps({
            "format": "gangway-bench", "version": 1, "machine": "M", "date": "D",
            "architecture": "arm", "times": {"arm": times}, **more}))
        return name


class Profiles(BenchTest):
    def test_the_bundled_ones(self):
        for name in "host", "host-jit", "art-like":
            rows = list(self.rows("--profile", name))
            self.assertEqual((len(rows), rows[7]), (16, FAST + "6"))
        self.assertIn("NativeDowncallFunctionNormal6", self.rows("--profile", "plain"))

    def test_the_examples_and_those_of_a_release(self):
        paths = [*ROOT.glob("examples/*/*.toml"), *ROOT.glob("tests/release/d1f28b3/*/*/*.toml")]
        self.assertGreater(len(paths), 15)
        for path in paths:
            self.assertGreaterEqual(len(self.rows("--profile", path)), 6, path)

    def test_what_a_profile_lacks_is_left_out_unless_it_is_named(self):
        done = self.time(*self.profile(""))
        self.assertEqual(len(rows_of(done.stdout)), 14)
        self.assertIn("leaving out 2 of the cases: profile 'mine' cannot take monit", done.stderr)
        self.assert_refused("cannot take monitors", *self.profile(""), "StaticSynchronized")

    def test_every_override(self):
        for entry in "c", "registers", "array", "pointers":
            for transition in "membarrier", "fence", "cas":
                report = self.time("--entry", entry, "--transition", transition, "--polls", "call",
                                   "VirtualNormal6", "StaticFastRefs6", "(JD[B)[B").stdout
                self.assertIn(f"Before: host\nAfter: host --entry {entry} --transition", report)
                self.assertEqual(len(rows_of(report)), 3)

    def test_an_override_gets_the_entry_points_that_it_needs(self):
        report = self.time(*self.profile(""), "--polls", "call", "--polls", "inline").stdout
        self.assertIn("Before: mine.toml --polls call\nAfter: mine.toml --polls inline\n", report)
        self.assertIn(FAST, self.rows(*self.profile(""), "--transition", "cas"))

    def test_two_profiles_are_timed_on_what_both_can_call(self):
        self.assertEqual(len(self.rows("--profile", "host", *self.profile(""))), 14)
        self.assertEqual(len(self.rows("--profile", "host", "--profile", "plain")), 6)

    def test_paths_and_addresses_lead_to_memory_of_the_bench(self):
        for steps in [
            'enter = ["0x7f00dead0000 = [[0x10]+8]", "u32 [0x7f00dead0008]-8000000 = 1"]',
            'poll = ["0xdead0004 != 7", "[[[0xdead0008]+8000000]]+4 & 1"]',
            'poll = ["[thread+32]+4 != 0"]',
            'enter = ["thread+56 = [thread+48]", "thread+48 = frame"]\n'
            'steps.exit = ["thread+48 = [thread+56]", "thread+64 = [[[frame]+16]+8]"]',
        ]:
            self.assertIn(FAST, self.rows(*self.profile("steps." + steps)))

    def test_an_array_has_its_length_however_far_that_is(self):
        far = self.profile("array_length = 8000000\narray_elements = 8000008")
        self.assertEqual(len(self.rows(*far, "static critical ([B)I")), 1)

    def test_any_segment_and_few_preserved_registers(self):
        for thread, preserved in ("fs", []), ("gs", ["r13"]), ("r15", ["r11"]):
            self.write("mine.toml", 'entry = "registers"\n' + PROFILE
                       + REGISTERS.format(thread, json.dumps(preserved)))
            self.assertEqual(len(self.rows("--profile", "mine.toml")), 14)

    def test_one_that_cannot_be_stood_in_for(self):
        for more, cause in [
            ('steps.exit = ["u32 method+12 = 1"]', "method.native needs a pointer to stay"),
            ('steps.exit = ["[thread+16] = 1"]', "where thread.top_frame has another value"),
            ('steps.enter = ["0x1000 = 0", "[0x1000]+8 = 1"]', "needs a pointer to stay"),
            ('steps.enter = ["[method]+8 = 1"]', "method.declaring_class, which is narrow"),
            ('steps.enter = ["thread+48 = [[caller]]"]', "keeps in its stack"),
            ('steps.enter = ["thread+48 = [sp+8000000]"]', "keeps in its stack"),
            ('steps.poll = ["thread+48 != 1", "thread+48 != 2"]', "takes a slow path"),
        ]:
            with self.subTest(more):
                self.assert_refused("cannot stand in for profile 'mine': ", *self.profile(more))
                self.assert_refused(cause, *self.profile(more))

    def test_a_stack_bang_needs_room(self):
        options = self.profile("stack_bang = 1048576")
        self.assertIn(FAST, self.rows(*options))
        done = self.attempt("sh", "-c", 'ulimit -s 1024; exec "$0" bench "$@"',
                            os.environ["GANGWAY"], *options)
        self.assertEqual(done.returncode, 1)
        self.assertIn("ulimit -s", done.stderr)

    def test_bad_usage(self):
        self.assert_refused("neither a case", "Fast")
        for shape in "c ({i32}) -> void", "upcall () -> void", "c (ptr, ..., i32) -> void":
            self.assert_refused("cannot time", shape)
        self.assert_refused("at most twice", *["--profile", "host"] * 3)
        self.assert_refused("at most twice", *["--polls", "call"] * 3)
        self.assert_refused("times nothing", "--load", "a.json", "--polls", "call")
        for seconds in "-1", "nan", "1s", "":
            self.assert_refused("from 0 to 3600", "--seconds", seconds, status=2)


class Runs(BenchTest):
    def test_a_saved_run_prints_the_same_and_scripts_bench_reads_it(self):
        for more in [], ["--transition", "fence"]:
            report = self.time("--save", "a.json", "StaticFast", "c (f64) -> f64", *more).stdout
            self.assertEqual(self.gangway("bench", "--load", "a.json"), report)
            self.assertIn("| StaticFast |",
                          self.quietly(sys.executable, "-m", "golem", "--load", "a.json"))
        rows = self.rows("--compare", "a.json", "StaticFast", "StaticFast6")
        self.assertEqual(list(rows), [FAST])

    def test_a_comparison_that_fails_loses_neither_run(self):
        self.time("--save", "a.json", "StaticFast6")
        before = self.read("a.json")
        done = self.attempt(os.environ["GANGWAY"], "bench", "--seconds", "0", "StaticFast",
                            "--compare", "a.json", "--save", "a.json")
        self.assertIn("no case in common", done.stderr)
        self.assertEqual((done.returncode, list(rows_of(done.stdout)), self.read("a.json")),
                         (1, [FAST], before))

    def test_a_profile_is_not_written_over(self):
        done = self.attempt(os.environ["GANGWAY"], "bench", "--seconds", "0", *self.profile(""),
                            "--save", "mine.toml")
        self.assertEqual((done.returncode, self.read("mine.toml").decode()), (1, PROFILE + "\n"))
        self.assertIn(FAST, done.stdout)

    def test_runs_of_scripts_bench(self):
        before, after = STORED / "bench-before.json", STORED / "bench-after.json"
        times = json.loads(before.read_text())["times"]["x86_64"]
        multiple = min(times[FAST + "/stub"]) / min(times[FAST + "/direct"])
        self.assertEqual(rows_of(self.gangway("bench", "--load", before))[FAST][2],
                         f"{multiple:.2f}")
        self.assertEqual(
            rows_of(self.gangway("bench", "--compare", before, "--load", after))[FAST][0],
            f"{multiple:.2f}")

    def test_gains_and_noise(self):
        times = {}
        for case, after in {"a": [2], "b": [8], "c": [3.5, 5, 5], "d": [3.95]}.items():
            times |= {case + "/direct": [1], case + "/stub": [4], case + "/after": after}
        rows = rows_of(self.gangway("bench", "--load", self.saved("a.json", times, after="x")))
        self.assertEqual(rows["a"],
                         ["250.0 (0%)", "4.00", "500.0 (0%)", "2.00", "+100.0%", "faster"])
        self.assertEqual([rows[case][4:] for case in "bcd"],
                         [["-50.0%", "slower"], ["+14.3%", "noise"], ["+1.3%", "noise"]])

    def test_runs_are_compared_by_their_multiples(self):
        old = self.saved("1.json", {"a/direct": [1], "a/stub": [2], "b/direct": [1], "b/stub": [3]})
        new = self.saved("2.json", {"a/direct": [2], "a/stub": [4], "b/direct": [2], "b/stub": [4]})
        self.assertEqual(rows_of(self.gangway("bench", "--compare", old, "--load", new)), {
            "a": ["2.00", "2.00", "+0.0%", "noise"], "b": ["3.00", "2.00", "+50.0%", "faster"]})
        other = self.saved("other.json", {"c/direct": [1], "c/stub": [2]})
        self.assert_refused("no case in common", "--compare", old, "--load", other)

    def test_damaged_runs(self):
        self.assert_refused("No such file", "--compare", "missing.json")
        for text in "", "[" * 100000, '{"format": 1}':
            self.write("a.json", text)
            self.assert_refused("a.json: not a run", "--load", "a.json")
        for samples in [], [0], ["1"], 1, [[1]]:
            self.assert_refused("damaged", "--load", self.saved("a.json", {"a/stub": samples}))
        self.assert_refused("version 2", "--load", self.saved("a.json", {}, version=2))
        self.assert_refused("no times", "--load", self.saved("a.json", {"a/stub": [1]}))


if __name__ == "__main__":
    unittest.main()
