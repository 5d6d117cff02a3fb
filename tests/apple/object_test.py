"""Mach-O objects: linked by ld64.lld, decoded by LLVM's tools, and run.

The argument is the loader."""

import os
import re
import unittest

import harness
from harness import FolderTest, distinct_shapes
from programs import CALLS_OUTPUT, EXAMPLE, HERE, LOADER

LISTS = [harness.HERE / "methods.list", harness.HERE / "c_functions.list"]
ARCH = os.environ["TARGET"]
TARGET = f"{ARCH}-apple"
HEADERS = {"arm64": "/usr/aarch64-linux-gnu/include", "x86_64": "/usr/include/x86_64-linux-gnu"}
DWARF_MODE = {"arm64": 0x03000000, "x86_64": 0x04000000}

# There is no SDK, and the C library that a dylib will run with is glibc.
CLANG = ["clang-16", f"--target={TARGET}-macos11", "-O2", "-fno-stack-protector", "-fno-builtin",
         "-Wall", "-Werror", "-U__nonnull", "-isystem", HEADERS[ARCH], "-I."]
LD64 = ["ld64.lld-16", "-arch", ARCH, "-platform_version", "macos", "11.0", "11.0", "-dylib",
        "-fixup_chains", "-fatal_warnings", "-undefined", "dynamic_lookup", "-o", "out.dylib"]


class ObjectTest(FolderTest):
    def generate(self, prefix, *arguments):
        profile = [] if any("--profile" in str(a) for a in arguments) else ["--profile=host"]
        self.gangway("gen", "--target", TARGET, "--prefix", prefix, "-o", f"{prefix}.o",
                     "--header", f"{prefix}_stubs.h", *profile, *arguments)

    def symbols(self, *options):
        lines = self.quietly("llvm-nm-14", "--defined-only", *options, "out.dylib").splitlines()
        return {name: int(address, 16) for address, _, name in map(str.split, lines)}

    def check_program(self, source, objects, expected):
        self.quietly(*CLANG, "-c", source, HERE / "libc.c")
        for options in ([], ["-dead_strip"]):
            self.quietly(*LD64, *options, f"{source.stem}.o", "libc.o", *objects)
            self.assertEqual(self.quietly(*LOADER, "out.dylib"), expected)

    def test_the_example_runs_beside_another_object_and_from_an_archive(self):
        self.generate("demo", "--link-natives", "--profile", EXAMPLE / "profile.toml",
                      EXAMPLE / "natives.list")
        self.generate("other", "--profile", "art-like", LISTS[0])
        self.quietly("llvm-ar-14", "rcs", "libdemo.a", "demo.o")
        self.check_program(EXAMPLE / "runtime.c", ["other.o", "libdemo.a"],
                           (EXAMPLE / "expected_output.txt").read_text())

    def test_c_functions_and_upcalls_run(self):
        records = [] if ARCH == "arm64" else ["--frame-records"]
        for options in ([], ["--transition", "cas", "--sign-returns"]):
            with self.subTest(options):
                self.generate("t", "--link-natives", *records, *options, HERE / "calls.list")
                self.check_program(HERE / "calls.c", ["t.o"], CALLS_OUTPUT)

    def fdes(self):
        """By the address of their code: the offset in the section."""
        text = self.quietly("llvm-dwarfdump-14", "--eh-frame", "out.dylib")
        return {int(start, 16): int(offset, 16)
                for offset, start in re.findall(r"(\w+) \w+ \w+ FDE cie=\w+ pc=(\w+)", text)}

    def test_the_unwind_index_leads_from_each_function_to_its_own_rows(self):
        self.write("many.list", distinct_shapes(1500))  # More than one page of the index holds.
        self.generate("t", "many.list", LISTS[1])
        self.quietly(*LD64, "t.o")
        text = self.quietly("llvm-objdump-14", "--macho", "--unwind-info", "out.dylib")
        entries = re.findall(r"function offset=0x(\w+), encoding(?:\[\d+\])?=0x(\w+)", text)
        index = {int(address, 16): int(encoding, 16) for address, encoding in entries}
        functions = {at for name, at in self.symbols().items()
                     if re.match("_t_(stub|binder|upcall)_", name)}
        self.assertGreater(len(functions), 1500)
        fdes = self.fdes()
        self.assertEqual(index, {at: DWARF_MODE[ARCH] | fdes[at] for at in functions})

    def test_only_tables_are_exported_and_unused_stubs_are_dropped(self):
        self.generate("t", *LISTS)
        self.quietly(*LD64, "t.o")
        self.assertEqual(set(self.symbols("--extern-only")), {"_t_table", "_t_upcalls"})
        self.write("one.c", '#include "t_stubs.h"\n'
                   "void one(void* t, void* m) { t_call_t_Fast_none(t, m); }\n")
        self.quietly(*CLANG, "-c", "one.c")
        self.quietly(*LD64, "-dead_strip", "-exported_symbol", "_one", "one.o", "t.o")
        symbols = self.symbols()
        self.assertEqual(set(symbols), {"_one", "_t_stub_static_fast_V"})
        self.assertIn(symbols["_t_stub_static_fast_V"], self.fdes())

    def test_a_profile_cannot_take_what_the_system_keeps(self):
        usual = self.gangway("profile", "host-jit" if ARCH == "arm64" else "art-like")
        head, table, rest = usual.partition(f"[registers.{TARGET}]")
        for old, name, words in {
            "arm64": [("x1", "x29", "frame records need x29"), ("x1", "x18", "x18 is reserved")],
            "x86_64": [("r15", "gs", "keeps the segments")],
        }[ARCH]:
            changed = rest.replace(f'"{old}"', f'"{name}"', 1).replace(', "x29"', "", 1)
            self.write("p.toml", head + table + changed)
            result = self.attempt(os.environ["GANGWAY"], "show", "--target", TARGET,
                                  "--profile", "p.toml", "static a/B.c()V")
            self.assertEqual(result.returncode, 1)
            self.assertIn(words, result.stderr)


if __name__ == "__main__":
    unittest.main()
