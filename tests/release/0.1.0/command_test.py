"""Every subcommand and flag of release 0.1.0, and the files that its users stored."""

import os
import re
import shutil
import sys
import tomllib
import unittest
from pathlib import Path

from harness import FolderTest

STORED = Path(__file__).resolve().parent / "stored"
NATIVES = STORED / "lists/natives.list"
TYPED = STORED / "lists/typed.list"
LZ4_JAR = "/usr/share/java/lz4-java.jar"


def expected(name):
    return (STORED / "expected" / name).read_text(encoding="utf-8")


def leaves(table, path=()):
    """The values of a TOML document, by their dotted keys."""
    found = {}
    for key, value in table.items():
        found |= leaves(value, (*path, key)) if isinstance(value, dict) else {(*path, key): value}
    return found


class StoredFiles(FolderTest):
    def test_lists(self):
        for name in "typed.list", "typed-utf16.list":
            self.assertEqual(self.gangway("list", STORED / "lists" / name), expected("list.txt"))
        self.assertEqual(self.gangway("list", STORED / "expected/list.txt"), expected("list.txt"))

    def test_profiles_keep_every_value(self):
        for name in "host", "host-jit", "art-like", "written":
            with self.subTest(name):
                file = STORED / "profiles" / f"{name}.toml"
                old = leaves(tomllib.loads(file.read_text(encoding="utf-8")))
                # A bundled profile may gain keys.
                for source in [file] if name == "written" else [file, name]:
                    now = leaves(tomllib.loads(self.gangway("profile", source)))
                    self.assertEqual({key: now.get(key) for key in old}, old)

    def test_trace(self):
        self.assertEqual(self.gangway("trace", STORED / "late.pftrace"), expected("trace.txt"))

    def test_benchmark_runs(self):
        bench = sys.executable, "-m", "golem"
        before, after = STORED / "bench-before.json", STORED / "bench-after.json"
        self.assertEqual(self.quietly(*bench, "--compare", before, after),
                         expected("bench-compare.txt"))
        self.assertEqual(
            self.quietly(*bench, "--load", before, "--save", "a.json", "--chart", "a.svg"),
            expected("bench-load.txt"))
        self.assertEqual(self.quietly(*bench, "--load", "a.json"), expected("bench-load.txt"))
        self.assertIn(b"HotSpot 17 JNI", self.read("a.svg"))


class Flags(FolderTest):
    SELECTION = [
        "--include", "com.example.*", "--include", "*.step", "--exclude", "*.lon?*",
        "--fast", "*.read(I[B*)I", "--critical", "com.example.Posix.close",
        "--errno", "org.sqlite.core.NativeDB",
    ]

    def test_help_version_and_statuses(self):
        self.assertRegex(self.gangway("--version"), r"^gangway \d+\.\d+\.\d+\n$")
        for name in "list", "gen", "show", "call", "profile", "trace":
            self.assertIn(name, self.gangway("--help"))
            self.assertEqual(self.gangway("help", name), self.gangway(name, "-h"))
        self.assertEqual(self.attempt(os.environ["GANGWAY"], "list", "missing").returncode, 1)
        self.assertEqual(self.attempt(os.environ["GANGWAY"], "list", "--missing").returncode, 2)

    def test_list(self):
        self.assertEqual(self.gangway("list", TYPED, *self.SELECTION), expected("selection.txt"))
        piped = self.quietly("sh", "-c", '"$GANGWAY" list - <"$0"', TYPED)
        self.assertEqual(piped, expected("list.txt"))

    def test_gen_selects_as_list_does(self):
        self.gangway("gen", "--target", "x86", "-o", "a.o", TYPED, *self.SELECTION)
        self.gangway("gen", "--target", "x86", "--output", "b.o", STORED / "expected/selection.txt")
        self.assertEqual(self.read("a.o"), self.read("b.o"))
        self.assertIn(b"natives_table\0", self.read("a.o"))

    def test_gen_keeps_every_name_of_a_header(self):
        shutil.copy(NATIVES, self.folder)
        for target in "x86", "x86_64", "arm", "arm64":
            for prefix, options in {
                "old_c": ["--link-natives"],
                "old_array": ["--entry", "array", "--transition", "cas"],
                "old_jit": ["--profile", "host-jit", "--transition", "fence", "--polls", "call"],
            }.items():
                self.gangway("gen", "--target", target, "--prefix", prefix, *options, "-o", "a.o",
                             "--header", "a.h", "--depfile", "a.d", "natives.list")
                old = (STORED / "objects" / target / f"{prefix}.h").read_bytes()
                names = re.compile(rb"\b(?:old|gangway|GANGWAY)_\w+")
                self.assertLessEqual(set(names.findall(old)), set(names.findall(self.read("a.h"))))
                self.assertRegex(self.read("a.d"), rb"^a\.o:[\s\\]+natives\.list\n")

    def test_show(self):
        def fast_path(*options):
            listing = self.gangway("show", "--target", "aarch64", *options, "static a/B.f(I)I")
            return int(re.search(r"fast path: (\d+) instructions", listing)[1])

        plain = fast_path()
        self.assertEqual(fast_path("--profile", "host", "--entry", "c", "--transition",
                                   "membarrier", "--polls", "inline"), plain)
        for options in ("--profile=art-like", "--entry=array", "--transition=cas", "--polls=call"):
            self.assertNotEqual(fast_path(options), plain, options)

    def test_call(self):
        self.write("abc.txt", "abc")
        result = self.gangway(
            "call", "--lib", "/usr/lib/x86_64-linux-gnu/jni/liblz4-java.so", "--classpath", LZ4_JAR,
            "--trace", "call.pftrace", "--",
            "static net/jpountz/xxhash/XXHashJNI.XXH32([BIII)I", "@abc.txt", "0", "3", "0")
        self.assertEqual(result, "852579327\n")
        self.assertIn("Thread::Attach", self.gangway("trace", "call.pftrace"))


if __name__ == "__main__":
    unittest.main()
