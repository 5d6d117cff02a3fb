"""Today's command reads the files of each release, and takes its flags."""

import os
import re
import struct
import sys
import tomllib
import unittest

from harness import FolderTest
from stored import RELEASES, generate, stored_objects

BUNDLED = ["host", "host-jit", "art-like"]
STORED = RELEASES[0]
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


def table_start(code):
    """A method table's version, target, entry, transition, reference size and fingerprint."""
    return struct.unpack_from("<I4BI", code, code.index(b"GNWY") + 4)


class StoredFiles(FolderTest):
    def test_lists(self):
        for release in RELEASES:
            printed = release / "expected/list.txt"
            for file in printed, *release.glob("lists/typed*.list"):
                self.assertEqual(self.gangway("list", file), printed.read_text(encoding="utf-8"))

    def test_profiles_keep_every_value(self):
        for file in (file for release in RELEASES for file in release.glob("profiles/*")):
            with self.subTest(file):
                old = leaves(tomllib.loads(file.read_text(encoding="utf-8")))
                # A bundled profile may gain keys.
                for source in [file, file.stem] if file.stem in BUNDLED else [file]:
                    now = leaves(tomllib.loads(self.gangway("profile", source)))
                    self.assertEqual({key: now.get(key) for key in old}, old)

    def test_profiles_keep_their_fingerprints(self):
        for old in stored_objects():
            name = old.profile.stem
            for profile in [old.profile, name] if name in BUNDLED else [old.profile]:
                with self.subTest(old.path, profile=profile):
                    generate(self, old._replace(profile=profile))
                    self.check_tables(old, self.read(old.path.name))

    def check_tables(self, old, code):
        then, now = list(table_start(old.path.read_bytes())), list(table_start(code))
        if "transition =" not in old.profile.read_text(encoding="utf-8"):
            del then[3], now[3]  # These stubs make none, so the default means nothing.
        self.assertEqual(now, then)

        if old.path.read_bytes().startswith(b"\x7fELF") and b"_upcalls\0" in old.path.read_bytes():
            self.quietly("llvm-objcopy-14", f"--dump-section=.data.rel.ro.{old.prefix}_upcalls=out",
                         old.path, "copy.o")
            version_and_fingerprint = self.read("out")[:8]
            self.assertTrue(version_and_fingerprint in code, "another fingerprint of upcalls")

    def test_headers_keep_every_documented_name(self):
        names = re.compile(rb"\bold_[a-z]+_(?:table|method_count|upcalls|cast|c_value|"
                           rb"(?:index|call|code|pass|upcall|callback|handler)_\w+)\b")
        for old in stored_objects():
            generate(self, old)
            header = old.path.with_suffix(".h")
            self.assertLessEqual(set(names.findall(header.read_bytes())),
                                 set(names.findall(self.read(header.name))))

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

    def test_gen_writes_a_depfile(self):
        self.write("a.list", "static a/B.f()V")
        self.gangway("gen", "--target", "x86", "-o", "a.o", "--depfile", "a.d", "a.list")
        self.assertRegex(self.read("a.d"), rb"^a\.o:[\s\\]+a\.list\n")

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
