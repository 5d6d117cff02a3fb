"""COFF objects for arm64: linked by lld-link, and run.

The argument is the loader."""

import re
import unittest

import harness
from harness import FolderTest
from programs import CALLS_OUTPUT, EXAMPLE, HERE, LOADER

MINGW = ["clang-16", "--target=aarch64-w64-mingw32", "-D__USE_MINGW_ANSI_STDIO=0",
         "-isystem", "/usr/share/mingw-w64/include"]
FLAGS = ["-O2", "-fno-builtin", "-Wall", "-Werror", "-I.", "-c"]
LINK = ["lld-link-16", "-wx", "-dll", "-noentry", "-opt:ref", "-lldmap:out.map", "-out:out.dll"]


class WindowsTest(FolderTest):
    def generate(self, prefix, *arguments):
        self.gangway("gen", "--target", "arm64-windows", "--prefix", prefix, "-o", f"{prefix}.obj",
                     "--header", f"{prefix}_stubs.h", *arguments)

    def check_program(self, source, objects, expected):
        self.quietly(*MINGW, *FLAGS, source, HERE / "libc.c")
        self.quietly("lld-link-16", "-machine:arm64", f"-def:{HERE}/libc.def", "-out:libc.lib")
        self.quietly(*LINK, "-export:main", f"{source.stem}.o", "libc.o", "libc.lib", *objects)
        self.assertEqual(self.quietly(*LOADER, "out.dll"), expected)

    def test_the_example_runs(self):
        self.generate("demo", "--link-natives", "--profile", EXAMPLE / "profile.toml",
                      EXAMPLE / "natives.list")
        self.check_program(EXAMPLE / "runtime.c", ["demo.obj"],
                           (EXAMPLE / "expected_output.txt").read_text())

    def test_c_functions_and_upcalls_run(self):
        # With their records, so many make an object merge its sections.
        self.write("more.list", "".join(f"upcall critical u{i}()\n" for i in range(600)))
        for options in ([], ["--transition", "cas", "--sign-returns", "more.list"]):
            with self.subTest(options):
                self.generate("t", "--profile=host", "--link-natives", *options,
                              HERE / "calls.list")
                self.check_program(HERE / "calls.c", ["t.obj"], CALLS_OUTPUT)

    def test_unused_stubs_are_dropped_with_their_tables(self):
        self.generate("t", "--profile=host", harness.HERE / "methods.list")
        self.write("one.c", '#include "t_stubs.h"\n'
                   "void one(void* t, void* m) { t_call_t_Fast_none(t, m); }\n")
        self.quietly("clang-16", "--target=aarch64-pc-windows-msvc", "-ffreestanding", *FLAGS,
                     "one.c")
        self.quietly(*LINK, "-export:one", "one.o", "t.obj")
        self.assertEqual(re.findall(r"t\.obj:\((.*)\)", self.read("out.map").decode()),
                         [".text", ".xdata", ".pdata"])


if __name__ == "__main__":
    unittest.main()
