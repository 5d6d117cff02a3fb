"""Mach-O objects: linked by ld64.lld, decoded by LLVM's tools, and run.

The argument is the loader."""

import os
import re
import shlex
import sys
import unittest
from pathlib import Path

import harness
from harness import FolderTest, distinct_shapes

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE / "../../examples/own_runtime"
LISTS = [harness.HERE / "methods.list", harness.HERE / "c_functions.list"]
LOADER = [*shlex.split(os.environ.get("MESON_EXE_WRAPPER", "")), Path(sys.argv.pop(1)).resolve()]

# There is no SDK, and the C library that a dylib will run with is glibc.
CLANG = ["clang-16", "--target=arm64-apple-macos11", "-O2", "-fno-stack-protector", "-fno-builtin",
         "-Wall", "-Werror", "-U__nonnull", "-isystem", "/usr/aarch64-linux-gnu/include", "-I."]
LD64 = ["ld64.lld-16", "-arch", "arm64", "-platform_version", "macos", "11.0", "11.0", "-dylib",
        "-fixup_chains", "-fatal_warnings", "-undefined", "dynamic_lookup", "-o", "out.dylib"]

CALLS_OUTPUT = """variadic: -3 2.5 text
imported: 3 1
packed, down: 41999795
packed, up: 7199936
x18, through a chain of records: 1818
key: 3 2 1, found inline
key that is elsewhere: 3 2 1, attached
thread-local variable: 3 2 1, attached
"""


def listed_rows(listing):
    """By offset: the frame's size and the saved registers. Also where signing starts or ends."""
    rows, toggles = {}, []
    for text, offset in re.findall(r"; unwind: (.*)\n(?:.*;.*\n)*  (\w+)  ", listing):
        saved = {name: int(at) for name, at in re.findall(r"(\w+) at (-\d+)", text)}
        rows[int(offset, 16)] = (int(re.search(r"sp\+(\d+)", text)[1]), saved)
        if ("signed" in text) != (len(toggles) % 2 == 1):
            toggles.append(int(offset, 16))
    return rows, toggles


def decoded_rows(fde, start):
    """The same of an FDE. LLVM 14's rows never stop being signed, so its instructions tell that."""
    rows, toggles, offset = {}, [], 0
    for address, size, text in re.findall(r"0x(\w+): CFA=WSP\+?(\d*)(.*)", fde):
        saved = {{"W": "x", "B": "d"}[kind] + number: int(at)
                 for kind, number, at in re.findall(r"([WB])(\d+)=\[CFA(-\d+)\]", text)}
        rows[int(address, 16) - start] = (int(size or 0), saved)
    for advance in re.findall(r"DW_CFA_(?:advance_loc\d?: (\d+)|AARCH64_negate_ra_state)", fde):
        offset += int(advance or 0)
        if not advance:
            toggles.append(offset)
    return rows, toggles


class ObjectTest(FolderTest):
    def generate(self, prefix, *arguments):
        profile = [] if any("--profile" in str(a) for a in arguments) else ["--profile=host"]
        self.gangway("gen", "--target", "arm64-apple", "--prefix", prefix, "-o", f"{prefix}.o",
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
        for options in ([], ["--transition", "cas", "--sign-returns"]):
            with self.subTest(options):
                self.generate("t", "--link-natives", *options, HERE / "calls.list")
                self.check_program(HERE / "calls.c", ["t.o"], CALLS_OUTPUT)

    def fdes(self):
        """By the address of their code: the offset in the section, the code's size and the text."""
        text = self.quietly("llvm-dwarfdump-14", "--eh-frame", "out.dylib")
        pattern = r"^(\w+) \w+ \w+ FDE cie=\w+ pc=(\w+)\.\.\.(\w+)\n(.*?)(?=^\w|\Z)"
        return {int(start, 16): (int(offset, 16), int(end, 16) - int(start, 16), body)
                for offset, start, end, body in re.findall(pattern, text, re.M | re.S)}

    def test_llvm_decodes_the_rows_that_the_generator_recorded(self):
        self.write("floats.toml", self.gangway("profile", "host-jit").replace('"d8", ', ""))
        for options in ([], ["--profile", "art-like"], ["--profile=floats.toml", "--sign-returns"]):
            lists = LISTS[:1] if "art-like" in options else LISTS
            self.generate("t", *options, *lists)
            self.quietly(*LD64, "t.o")
            symbols, fdes = self.symbols(), self.fdes()
            decoded = [(fdes[at][1], decoded_rows(fdes[at][2], at))
                       for name, at in symbols.items() if name.startswith("_t_stub_")]
            for method in self.gangway("list", *lists).splitlines():
                with self.subTest(method, options=options):
                    listing = self.gangway("show", "--target", "arm64-apple", *options, method)
                    size = int(re.search(r"(\d+) bytes", listing)[1])
                    self.assertIn((size, listed_rows(listing)), decoded)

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
        self.assertEqual(index, {at: 0x03000000 | fdes[at][0] for at in functions})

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

    def test_a_profile_cannot_take_the_frame_pointer_or_the_platforms_register(self):
        usual = self.gangway("profile", "host-jit")
        head, table, rest = usual.partition("[registers.arm64-apple]")
        for name, words in (("x29", "frame records need x29"), ("x18", "x18 is reserved")):
            changed = rest.replace('"x1"', f'"{name}"', 1).replace(', "x29"', "", 1)
            self.write("p.toml", head + table + changed)
            result = self.attempt(os.environ["GANGWAY"], "show", "--target", "arm64-apple",
                                  "--profile", "p.toml", "static a/B.c()V")
            self.assertEqual(result.returncode, 1)
            self.assertIn(words, result.stderr)


if __name__ == "__main__":
    unittest.main()
