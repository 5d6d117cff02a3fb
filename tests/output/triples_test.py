"""A triple is served exactly or refused, and clang says what is exact."""

import itertools
import os
import re
import unittest

from harness import HERE, FolderTest

PROCESSORS = ["i686", "x86_64", "armv7a", "armv8", "aarch64", "riscv64"]
SYSTEMS = ["linux-gnu", "alpine-linux-musl", "linux-android24", "linux-ohos", "unknown-freebsd13.2",
           "unknown-netbsd", "unknown-openbsd", "none-elf", "pc-elfiamcu", "linux-gnux32",
           "linux-gnueabi", "linux-gnueabihf", "none-eabi", "unknown-netbsd-eabihf",
           "apple-darwin22", "apple-ios17.0", "pc-windows-msvc", "w64-mingw32", "pc-windows-elf"]
REFERENCES = {"x86-android": "i686-linux-android", "x86_64-android": "x86_64-linux-android",
              "x86": "i686-linux-gnu", "x86_64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu",
              "arm": "armv7-linux-gnueabihf", "arm-softfp": "armv7-linux-gnueabi",
              "riscv64": "riscv64-linux-gnu", "arm64-apple": "arm64-apple-macos11",
              "x86_64-windows": "x86_64-pc-windows-msvc", "x86_64-apple": "x86_64-apple-macos11",
              "arm64-windows": "aarch64-pc-windows-msvc"}
# By the NDK's folder for an ABI's own headers: the ABI's target, and more of its names.
ANDROID = {
    "i686-linux-android": ["x86-android", "i686-linux-android"],
    "x86_64-linux-android": ["x86_64-android", "x86_64-unknown-linux-android"],
    "arm-linux-androideabi": ["arm-softfp", "armeabi-v7a", "arm-android", "arm-android-softfp"],
    "aarch64-linux-android": ["arm64", "arm64-v8a", "aarch64-android"],
}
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

    def test_a_function_of_a_later_android_is_left_out(self) -> None:
        self.write("a.h", "void always(void);\n"
                   "void later(void) __attribute__((availability(android,strict,introduced=30)));")
        for level, rows in (29, "c always()\n"), (30, "c always()\nc later()\n"):
            done = self.attempt(os.environ["GANGWAY"], "list", "a.h",
                                "--target", f"x86_64-linux-android{level}")
            self.assertEqual((done.stdout, "later" in done.stderr), (rows, level < 30), done.stderr)

    def test_a_profile_may_name_its_registers_by_androids_triple(self) -> None:
        text = self.gangway("profile", "host-jit")
        self.assertIn("[registers.x86]", text)
        self.write("p.toml", text.replace("[registers.x86]", "[registers.i686-linux-android]"))
        self.assertEqual(self.gangway("profile", "p.toml"), text)

    def test_a_method_has_the_same_stub_on_android_as_on_linux(self) -> None:
        for linux, profile in itertools.product(["x86", "x86_64"], ["host", "art-like"]):
            code = set()
            for target in linux, f"{linux}-android":
                self.gangway("gen", "--target", target, "--profile", profile, "-oa.o",
                             HERE / "methods.list")
                code.add(self.quietly("llvm-objdump-14", "--disassemble", "a.o"))
            self.assertEqual(len(code), 1)
            self.assertIn("call", code.pop())

    def test_headers_are_found_as_the_ndk_lays_them_out(self) -> None:
        for number, folder in enumerate(ANDROID):
            (self.folder / f"ndk/usr/include/{folder}/asm").mkdir(parents=True)
            self.write(f"ndk/usr/include/{folder}/asm/abi.h", f"#define ABI {number + 1}\n")
        self.write("ndk/usr/include/library.h", """#include <asm/abi.h>
            struct s { char abi[ABI], level[__ANDROID_MIN_SDK_VERSION__]; };
            long double f(struct s);""")
        for number, (folder, (target, *names)) in enumerate(ANDROID.items()):
            for name, level in [(f"{folder}30", 30), *((name, 21) for name in names)]:
                with self.subTest(name):
                    self.assertEqual(self.target_of(name, "c f()"), target)
                    listing = ["list", "--target", name]
                    self.assertRegex(self.gangway(*listing, "--sysroot=ndk", "<library.h>"),
                                     rf"^c f\({{.8\[{number + 1}], .8\[{level}]}}\) -> longdouble")
                    refusal = self.attempt(os.environ["GANGWAY"], *listing, "<stdlib.h>")
                    self.assertIn("--sysroot", refusal.stderr)

    def test_the_libraries_know_which_of_androids_abis_they_are_compiled_for(self) -> None:
        text = (HERE / "../../abi/include/gangway/host_target.h").read_text(encoding="utf-8")
        self.write("host.cc", re.sub("#(include|pragma).*", "", text))
        for triple, name in zip(ANDROID, ["X86Android", "X86_64Android", "ArmSoftFp", "Arm64"]):
            self.assertIn(f"kHostTarget = Target::k{name};",
                          self.quietly("clang-16", f"--target={triple}", "-E", "host.cc"))

    def test_mingws_long_double_is_refused(self) -> None:
        self.write("a.list", "c f() -> longdouble")
        result = self.attempt(os.environ["GANGWAY"], "gen", "--target=x86_64-w64-mingw32", "-oa.o",
                              "a.list")
        self.assertEqual(result.returncode, 1)
        self.assertIn("long double", result.stderr)


if __name__ == "__main__":
    unittest.main()
