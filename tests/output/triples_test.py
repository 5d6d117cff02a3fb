"""A triple is served exactly or refused, and clang says what is exact."""

import itertools
import os
import re
import unittest

from harness import FolderTest

PROCESSORS = ["i686", "x86_64", "armv7a", "armv8", "aarch64", "riscv64"]
SYSTEMS = ["linux-gnu", "alpine-linux-musl", "linux-android24", "linux-ohos", "unknown-freebsd13.2",
           "unknown-netbsd", "unknown-openbsd", "none-elf", "pc-elfiamcu", "linux-gnux32",
           "linux-gnueabi", "linux-gnueabihf", "none-eabi", "unknown-netbsd-eabihf",
           "apple-darwin22", "apple-ios17.0", "pc-windows-msvc", "w64-mingw32", "pc-windows-elf"]
REFERENCES = {"x86": "i686-linux-gnu", "x86_64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu",
              "arm": "armv7-linux-gnueabihf", "arm-softfp": "armv7-linux-gnueabi",
              "riscv64": "riscv64-linux-gnu", "arm64-apple": "arm64-apple-macos11",
              "x86_64-windows": "x86_64-pc-windows-msvc", "x86_64-apple": "x86_64-apple-macos11",
              "arm64-windows": "aarch64-pc-windows-msvc"}
PROBE = """
#define ECHO(name, ...) typedef __VA_ARGS__ name##_t; name##_t name(name##_t x) { return x; }
ECHO(byte, struct { char c; }) ECHO(pair, struct { int a, b; }) ECHO(floats, struct { float a, b; })
ECHO(word, long) ECHO(pointer, void*) ECHO(quad, long double)
int padded = sizeof(struct { char c; long long l; });
#ifdef __ARM_PCS_VFP
int vfp;
#endif
#ifdef __ARM_DWARF_EH__
int no_ehabi;
#endif
"""


class TriplesTest(FolderTest):
    def convention(self, triple: str) -> tuple[list[str], list[str]]:
        """How clang lowers the probe: all but the long double, and then that."""
        text = self.quietly("clang-16", f"--target={triple}", "-w", "-S", "-emit-llvm", "-o-",
                            "probe.c")
        text = re.sub(r"dso_local |arm_aapcs\w*cc | #\d+", "", text)
        lines = re.findall(r"(?m)^(?:define|@).*", text)
        return ([line for line in lines if "@quad" not in line],
                [line for line in lines if "@quad" in line])

    def target_of(self, triple: str, line: str) -> str | None:
        result = self.attempt(os.environ["GANGWAY"], "show", "--target", triple, line)
        found = re.search(r"target ([\w-]+),", result.stdout)
        return found[1] if found else None

    def test_what_is_served_has_clangs_convention(self) -> None:
        self.write("probe.c", PROBE)
        references = {name: self.convention(triple) for name, triple in REFERENCES.items()}
        served = set()
        for triple in map("-".join, itertools.product(PROCESSORS, SYSTEMS)):
            if target := self.target_of(triple, "c f()"):
                with self.subTest(triple):
                    served.add(triple)
                    rest, long_double = self.convention(triple)
                    self.assertEqual(rest, references[target][0])
                    self.assertEqual(self.target_of(triple, "c f({longdouble})") is not None,
                                     long_double == references[target][1])
        self.assertLessEqual({"i686-linux-android24", "x86_64-unknown-freebsd13.2",
                              "armv7a-none-eabi", "riscv64-alpine-linux-musl",
                              "x86_64-apple-darwin22", "aarch64-w64-mingw32"}, served)

    def test_headers_are_read_for_the_named_system(self) -> None:
        macros = ["__ANDROID__", "__FreeBSD__", "_MSC_VER", "__MINGW32__", "__APPLE__"]
        self.write("a.h", "".join(f"#ifdef {m}\nvoid has{m}(void);\n#endif\n" for m in macros))
        for macro, names in zip(macros, [
            ["x86-android", "x86_64-linux-android", "arm-android", "armeabi-v7a", "arm64-v8a"],
            ["amd64-unknown-freebsd", "riscv64gc-unknown-freebsd"],
            ["x64-pc-windows-msvc", "arm64-pc-windows-msvc"],
            ["x86_64-windows", "x86_64-pc-windows-gnu", "arm64-windows", "aarch64-windows"],
            ["aarch64-darwin", "arm64-apple-ios", "x86_64-apple", "x86_64-darwin"],
        ]):
            for name in names:
                self.assertEqual(self.gangway("list", "--target", name, "a.h"), f"c has{macro}()\n")

    def test_a_profile_may_name_its_registers_by_androids_triple(self) -> None:
        text = self.gangway("profile", "host-jit")
        self.assertIn("[registers.x86]", text)
        self.write("p.toml", text.replace("[registers.x86]", "[registers.i686-linux-android]"))
        self.assertEqual(self.gangway("profile", "p.toml"), text)

    def test_another_system_gets_neither_this_machines_headers_nor_its_long_double(self) -> None:
        listing = [os.environ["GANGWAY"], "list", "--target", "x86_64-linux-android"]
        self.assertIn("--sysroot", self.attempt(*listing, "<stdlib.h>").stderr)
        self.write("a.h", "long double f(void); double g(void);")
        result = self.attempt(*listing, "a.h")
        self.assertEqual(result.stdout, "c g() -> f64\n")
        self.assertRegex(result.stderr, "long double.*: f")
        self.write("a.list", "c f() -> longdouble")
        result = self.attempt(listing[0], "gen", *listing[2:], "-oa.o", "a.list")
        self.assertEqual(result.returncode, 1)
        self.assertIn("long double", result.stderr)


if __name__ == "__main__":
    unittest.main()
