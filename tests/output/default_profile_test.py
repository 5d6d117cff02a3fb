"""An object that was made with no --profile links only with the host runtime."""

import itertools
import os
import shutil
import unittest

from harness import FolderTest

HOST = os.environ["HOST_LINK_ARGS"]
USE = '#include "s.h"\nvoid start(void* thread) { natives_call_f(thread, thread); }\n'
ELF = {"x86": "i686-linux-gnu", "x86_64": "x86_64-linux-gnu", "arm": "arm-linux-gnueabihf",
       "arm64": "aarch64-linux-gnu", "riscv64": "riscv64-linux-gnu"}


class DefaultProfileTest(FolderTest):
    def build(self, target: str, triple: str) -> None:
        self.write("in.list", "c f()\n")
        self.gangway("gen", "--target", target, "-o", "default.o", "--header", "s.h", "in.list")
        self.gangway("gen", "--target", target, "--profile", "host", "-o", "named.o", "in.list")
        self.write("use.c", USE + "void __aeabi_unwind_cpp_pr0(void) {}\n"
                   "void __aeabi_unwind_cpp_pr1(void) {}\n")
        self.quietly("clang-16", f"--target={triple}", "-ffreestanding", "-fPIC", "-c", "use.c")

    def assert_stops(self, *link: str) -> None:
        self.quietly(*link, "use.o", "named.o")
        result = self.attempt(*link, "use.o", "default.o")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("name_a_profile", result.stderr)

    def test_elf(self) -> None:
        for target, triple in ELF.items():
            self.build(target, triple)
            linkers = [f"{triple}-ld.bfd", f"{triple}-ld.gold", "ld.lld-16"]
            for linker, gc in itertools.product(filter(shutil.which, linkers), ["", "no-"]):
                with self.subTest(linker=linker, target=target, gc=gc):
                    link = [linker, f"--{gc}gc-sections", "-estart", "-znoexecstack"]
                    self.assert_stops(*link)
                    self.quietly(*link, "use.o", "default.o", *HOST.split(",")[1:])

    def test_a_shared_library_stops_the_program_that_links_or_opens_it(self) -> None:
        self.build("x86_64", ELF["x86_64"])
        self.write("main.c", "void start(void*);\nint main(int n, char** a) { start(a[n]); }\n")
        self.write("open.c", "#include <dlfcn.h>\n"
                   'int main(void) { return !dlopen("./default.so", RTLD_NOW); }\n')
        for linker in ["bfd", "gold", "lld-16"]:
            with self.subTest(linker):
                cc = ["clang-16", f"-fuse-ld={linker}", "-Wl,--gc-sections"]
                self.assert_stops(*cc, "-shared", "-Wl,-z,defs")
                self.quietly(*cc, "-shared", "use.o", "default.o", "-o", "default.so")
                self.assertIn("name_a_profile", self.attempt(*cc, "main.c", "./default.so").stderr)
                self.quietly(*cc, "main.c", "./default.so", HOST)
                self.quietly(*cc, "open.c")
                self.assertEqual(self.attempt("./a.out").returncode, 1)
                self.quietly(*cc, "open.c", HOST)
                self.quietly("./a.out")

    def test_coff(self) -> None:
        self.build("x86_64-windows", "x86_64-w64-mingw32")
        self.assert_stops("lld-link-16", "/entry:start", "/subsystem:console", "/opt:ref")
        for options in [[], ["--shared"]]:
            self.assert_stops("x86_64-w64-mingw32-ld", "-estart", "--gc-sections", *options)
        self.build("arm64-windows", "aarch64-w64-mingw32")
        self.assert_stops("lld-link-16", "/entry:start", "/subsystem:console", "/opt:ref")

    def test_mach_o(self) -> None:
        for arch, options in itertools.product(["arm64", "x86_64"], [["-e", "_start"], ["-dylib"]]):
            self.build(f"{arch}-apple", f"{arch}-apple-macos11")
            self.assert_stops("ld64.lld-16", "-arch", arch, "-platform_version", "macos", "11",
                              "11", "-dead_strip", *options)


if __name__ == "__main__":
    unittest.main()
