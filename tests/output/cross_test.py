"""CMake and Meson, cross-compiling, choose the target and so an object that their linker takes.

The argument is the folder that has the configured CMake package."""

import itertools
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from harness import HERE, FolderTest

ROOT = HERE.parent.parent
PACKAGE = Path(sys.argv.pop(1)).resolve()
GANGWAY = Path(os.environ["GANGWAY"]).resolve()

# Linux's headers stand in for those of Apple's SDK, and nothing for its libraries.
APPLE = ["clang-16", "--target=arm64-apple-macos11", "-U__nonnull",
         *(f"-isystem/usr/aarch64-linux-gnu/include{folder}"
           for folder in ("/c++/12", "/c++/12/aarch64-linux-gnu", ""))]
INTEL_APPLE = ["clang-16", "--target=x86_64-apple-macos11", "-U__nonnull",
               *(f"-isystem/usr/include{folder}"
                 for folder in ("/c++/12", "/x86_64-linux-gnu/c++/12", "/x86_64-linux-gnu", ""))]
APPLE_LINK = ["-fuse-ld=lld", "-nostdlib", "-Wl,-undefined,dynamic_lookup"]

# By target: the C and C++ compilers, flags to link, CMake's system, Meson's system and processor,
# and what LLVM calls the format of a library that is linked for it.
MACHINES = {
    "x86_64-windows": (["x86_64-w64-mingw32-gcc-posix"], ["x86_64-w64-mingw32-g++-posix"], [],
                       "Windows", "windows", "x86_64", "coff-x86-64"),
    "arm64-apple": (APPLE, APPLE, APPLE_LINK, "Darwin", "darwin", "aarch64", "mach-o arm64"),
    "x86_64-apple": (INTEL_APPLE, INTEL_APPLE, APPLE_LINK, "Darwin", "darwin", "x86_64",
                     "mach-o 64-bit x86-64"),
    "riscv64": (["riscv64-linux-gnu-gcc"], ["riscv64-linux-gnu-g++"], [],
                "Linux", "linux", "riscv64", "elf64-littleriscv"),
}

# By target: the NDK's triple, and Meson's processor.
ANDROID = {
    "x86-android": ("i686-none-linux-android24", "x86"),
    "x86_64-android": ("x86_64-none-linux-android24", "x86_64"),
    "arm-softfp": ("armv7-none-linux-androideabi24", "arm"),
    "arm64": ("aarch64-none-linux-android24", "aarch64"),
}
ANDROID_LINK = ["-fuse-ld=lld", "-nostdlib", "-Wl,-z,undefs"]  # There is no unwinder to link.

CMAKE_PROJECT = """cmake_minimum_required(VERSION 3.20)
project(cross C)
find_package(Gangway REQUIRED)
gangway_add_stubs(stubs INPUTS library.h PROFILE host LINK_NATIVES)
add_library(vm SHARED vm.c)
target_link_libraries(vm PRIVATE stubs)
"""
MESON_PROJECT = """project('cross', 'c')
target = {}
stubs = custom_target(
  input: 'library.h',
  output: ['stubs.o', 'stubs.h'],
  command: [
    find_program('gangway'), 'gen', '--target', target, '--profile', 'host',
    '--prefix', 'stubs', '--link-natives', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '@INPUT@',
  ],
)
# Meson 1.0 gives ld64.lld the options of an ELF linker.
kind = host_machine.system() == 'darwin' ? 'static_library' : 'shared_library'
build_target('vm', 'vm.c', stubs, target_type: kind, name_prefix: 'lib', name_suffix: 'out')
"""
MESON_RULES = {"machine": "host_machine.cpu_family() + '-' + host_machine.system()",
               "package": "dependency('gangway').get_variable('target')"}
VM = """#include "stubs.h"
long twice(long x) { return 2 * x; }
long call(void* thread, void* method) { return stubs_call_twice(thread, method, 21); }
"""


class CrossTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.write("library.h", "long twice(long);\n")
        self.write("vm.c", VM)

    def succeed(self, *command):
        result = self.attempt(*command)
        self.assertEqual(result.returncode, 0, (result.stdout + result.stderr)[-3000:])

    def check_header(self, build, target):
        [header] = (self.folder / build).rglob("stubs.h")
        self.assertIn(f"Target {target}, ", header.read_text())

    def check_library(self, library, form):
        symbols = self.quietly("llvm-objdump-14", "--syms", library)
        self.assertEqual(set(re.findall("file format (.*)", symbols)), {form})
        self.assertIn("stubs_stub_c_long_long", symbols)

    def cmake(self, build, system, compiler, link=()):
        self.write("CMakeLists.txt", CMAKE_PROJECT)
        package = self.folder / "package"
        package.mkdir(exist_ok=True)
        for path in (PACKAGE / "GangwayConfig.cmake", ROOT / "packaging/GangwayStubs.cmake"):
            shutil.copy(path, package)
        return ["cmake", "-B", build, "-G", "Ninja", f"-DGangway_DIR={package}",
                f"-DGangway_COMMAND={GANGWAY}", f"-DCMAKE_SYSTEM_NAME={system}",
                f"-DCMAKE_C_COMPILER={';'.join(compiler)}",
                "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
                f"-DCMAKE_SHARED_LINKER_FLAGS={' '.join(link)}",
                *(f"-DCMAKE_{name}={shutil.which(f'llvm-{tool}-14')}" for name, tool in
                  (("AR", "ar"), ("RANLIB", "ranlib"), ("INSTALL_NAME_TOOL", "install-name-tool"))
                  if compiler[0].startswith("clang"))]

    def test_cmake(self):
        for target, (c, _, link, system, _, _, form) in MACHINES.items():
            with self.subTest(target):
                self.succeed(*self.cmake(target, system, c, link))
                self.succeed("ninja", "-C", target)
                self.check_header(target, target)
                [library] = (self.folder / target).glob("libvm.*[!a]")
                self.check_library(library, form)

    def test_cmake_with_the_convention_of_microsofts_compiler(self):
        for arch in ("x86_64", "arm64"):
            compiler = ["clang-16", f"--target={arch}-pc-windows-msvc"]
            self.succeed(*self.cmake(arch, "Windows", compiler),
                         f"-DCMAKE_RC_COMPILER={shutil.which('llvm-rc-14')}")
            self.succeed("ninja", "-C", arch, "stubs")
            self.check_header(arch, f"{arch}-windows")

    def test_cmake_refuses_a_machine_that_only_looks_like_a_target(self):
        for system, triple in (("Darwin", "arm64e-apple-macos11"), ("Linux", "riscv32-linux-gnu"),
                               ("Generic", "armv7-w64-mingw32"), ("FreeBSD", "i386-freebsd"),
                               ("Linux", "aarch64_be-linux-gnu")):
            with self.subTest(triple):
                compiler = ["clang-16", f"--target={triple}"]
                result = self.attempt(*self.cmake(triple, system, compiler))
                self.assertIn("Gangway has no target for this compiler", result.stderr)
                self.assertNotEqual(result.returncode, 0)

    def test_cmake_reads_headers_for_the_compilers_system(self):
        self.write("library.h",
                   "#if __ANDROID_MIN_SDK_VERSION__ == 24\nlong twice(long);\n#endif\n")
        for target, (triple, _) in ANDROID.items():
            with self.subTest(triple):
                self.succeed(*self.cmake(target, "Linux", ["clang-16"]),
                             f"-DCMAKE_C_COMPILER_TARGET={triple}")
                self.succeed("ninja", "-C", target, "stubs")
                self.check_header(target, target)
                self.assertIn(b"stubs_call_twice", self.read(f"{target}/stubs.gangway/stubs.h"))
        # The NDK's wrapper scripts give the triple as an argument.
        compiler = ["clang-16", "--target=aarch64-linux-android24"]
        self.succeed(*self.cmake("wrapped", "Linux", compiler))
        self.succeed("ninja", "-C", "wrapped", "stubs")
        self.assertIn(b"stubs_call_twice", self.read("wrapped/stubs.gangway/stubs.h"))

    def meson(self, build, rule, c, cpp, link, system, family):
        if not (self.folder / "headers").exists():
            # Debian gives these header-only libraries to no Windows compiler.
            (self.folder / "headers").mkdir()
            for name in ("utf8cpp", "protozero"):
                (self.folder / "headers" / name).symlink_to(f"/usr/include/{name}")
            (self.folder / "subprojects").mkdir()
            (self.folder / "subprojects/gangway").symlink_to(ROOT)
        self.write("meson.build", MESON_PROJECT.format(MESON_RULES[rule]))
        self.write("cross.ini", f"""[binaries]
c = {c}
cpp = {cpp}
ar = 'llvm-ar-14'
gangway = '{GANGWAY}'
[built-in options]
cpp_args = ['-isystem', '{self.folder}/headers']
c_link_args = {link}
cpp_link_args = {link}
[host_machine]
system = '{system}'
cpu_family = '{family}'
cpu = '{family}'
endian = 'little'
""")
        self.succeed("meson", "setup", build, "--cross-file", "cross.ini",
                     "--buildtype=plain", "--force-fallback-for=gangway")
        self.succeed("ninja", "-C", build, "libvm.out")

    def test_meson(self):
        for target, rule in itertools.product(MACHINES, MESON_RULES):
            c, cpp, link, _, system, family, form = MACHINES[target]
            build = f"{target}-{rule}"
            with self.subTest(build):
                self.meson(build, rule, c, cpp, link, system, family)
                self.check_header(build, target)
                self.check_library(f"{build}/libvm.out", form)

    def test_meson_for_android(self):
        (self.folder / "ndk/usr/include").mkdir(parents=True)
        # All that configuring needs of the NDK.
        self.write("ndk/usr/include/version", "")
        self.write("ndk/usr/include/zlib.h", '#define ZLIB_VERSION "1.3"\n')
        for target, rule in itertools.product(ANDROID, MESON_RULES):
            triple, family = ANDROID[target]
            compiler = ["clang-16", f"--target={triple}", "-ffreestanding",
                        f"--sysroot={self.folder}/ndk"]
            build = f"{target}-{rule}"
            with self.subTest(build):
                self.meson(build, rule, compiler, compiler, ANDROID_LINK, "android", family)
                self.check_header(build, target)


if __name__ == "__main__":
    unittest.main()
