"""Installs Gangway outside its checkout as users would, and builds and runs consumer/ with it."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import HERE, Argument

ROOT = HERE.parent.parent
EXAMPLE = ROOT / "examples/own_runtime"
UNOPTIMISED = "--buildtype=plain"  # Only to save time.
# The installation is built as the README says, file by file. Subprojects need not be.
QUICK = [UNOPTIMISED, "-Dunity=subprojects", "-Dunity_size=100"]
NO_TOOLS = ["-Dgangway:command=disabled",
            *(f"-Dgangway:{backend}=disabled" for backend in ["x86", "arm", "arm64", "riscv64"])]

# Each program of the consumer: its pkg-config package, and what it prints.
PROGRAMS = {
    "uses_generator.cc": ("gangway", "2 roots\n"),
    "uses_host.cc": ("gangway-host", "42, and 0 mappings of generated code\n"),
    "uses_host_jit.cc": ("gangway-host-jit", "42\n"),
    "uses_jit.cc": ("gangway-jit", "42\n"),
    "uses_c.c": ("gangway-c", "42\n"),
}

CROSS_FILE = """
[binaries]
c = 'arm-linux-gnueabihf-gcc'
cpp = 'arm-linux-gnueabihf-g++'
ar = 'arm-linux-gnueabihf-ar'
[host_machine]
system = 'linux'
cpu_family = 'arm'
cpu = 'armv7'
endian = 'little'
"""
QEMU = ["qemu-arm", "-L", "/usr/arm-linux-gnueabihf"]


def run(*command: Argument, folder: Path, **environment: str) -> str:
    result = subprocess.run(command, cwd=folder, env=os.environ | environment, check=False,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    if result.returncode != 0:
        raise AssertionError(f"{shlex.join(map(str, command))} failed:\n{result.stdout[-4000:]}")
    return result.stdout


def commit_working_tree(repository: Path) -> None:
    """So that what is tested is the tree as it is now, committed or not."""
    shutil.copytree(ROOT, repository, ignore=lambda folder, names: [
        name for name in names
        if name == ".git" or Path(folder, name) == ROOT / "build"
        or Path(folder, name, "meson-private").exists()
    ])
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        run(*git, *command, folder=repository)


class InstallTest(unittest.TestCase):
    top: Path
    repository: Path
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.top = Path(folder.name)
        cls.repository, cls.prefix = cls.top / "repository", cls.top / "prefix"
        commit_working_tree(cls.repository)
        run("meson", "setup", "build", folder=cls.repository)
        run("meson", "dist", "-C", "build", "--no-tests", folder=cls.repository)
        [archive] = (cls.repository / "build/meson-dist").glob("*.tar.xz")
        shutil.unpack_archive(archive, cls.top)
        [source] = cls.top.glob("gangway-*")
        run("meson", "setup", "build", "--werror", f"--prefix={cls.prefix}", folder=source)
        run("meson", "install", "-C", "build", folder=source)
        shutil.rmtree(source)

    def setUp(self) -> None:
        self.consumer = self.top / self.id().rpartition(".")[2]
        shutil.copytree(EXAMPLE, self.consumer)
        shutil.copytree(HERE / "consumer", self.consumer, dirs_exist_ok=True)
        (self.consumer / "arm.ini").write_text(CROSS_FILE)
        self.environment: dict[str, str] = {}

    def do(self, *command: Argument) -> str:
        return run(*command, folder=self.consumer, **self.environment)

    def use_installation(self) -> None:
        [package] = self.prefix.rglob("gangway.pc")
        self.environment = {"PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
                            "PKG_CONFIG_PATH": str(package.parent)}

    def use_subproject(self) -> None:
        (self.consumer / "subprojects").mkdir()
        (self.consumer / "subprojects/gangway.wrap").write_text(
            f"[wrap-git]\nurl = {self.repository.as_uri()}\nrevision = HEAD\n\n[provide]\n"
            "dependency_names = gangway, gangway-host, gangway-host-jit, gangway-jit, gangway-c\n"
            "program_names = gangway\n"
        )

    def check_example(self, *runner: str) -> None:
        self.assertEqual(self.do(*runner, "build/own_runtime"),
                         (EXAMPLE / "expected_output.txt").read_text())

    def check_programs(self) -> None:
        self.check_example()
        for source, (_, output) in PROGRAMS.items():
            self.assertEqual(self.do(f"build/{Path(source).stem}"), output)
        self.assertRegex(self.contents("uses_jit"), "Xbyak64")
        self.assertNotRegex(self.contents("own_runtime"), r"gangway::|libstdc\+\+")
        self.assertNotRegex(self.contents("uses_host"), "Assembler|Xbyak|vixl")
        for source in PROGRAMS:
            self.assertNotRegex(self.contents(Path(source).stem), "libelf|toml|capstone")

    def contents(self, program: str) -> str:
        """Its symbols, and the libraries that it needs."""
        return self.do("readelf", "--demangle", "-dsW", f"build/{program}")

    def pkg_config(self, *arguments: str) -> list[str]:
        return shlex.split(self.do("pkg-config", *arguments))

    def test_the_manual_is_installed(self) -> None:
        self.assertIn("GANGWAY", (self.prefix / "share/man/man1/gangway.1").read_text())

    def test_libjvm_is_installed_where_no_program_gets_it_unasked(self) -> None:
        library = self.prefix / "lib/gangway/libjvm.so"
        self.assertEqual(list(self.prefix.rglob("libjvm*")), [library])
        self.assertIn("JNI_CreateJavaVM", self.symbols("-D", library))

    def test_each_header_stands_alone(self) -> None:
        self.use_installation()
        headers = list((self.prefix / "include").rglob("*.h"))
        self.assertIn(self.prefix / "include/gangway/generator.h", headers)
        flags = self.pkg_config("--cflags", *(package for package, _ in PROGRAMS.values()))
        self.do("c++", "-std=c++20", "-fsyntax-only", "-xc++", *flags, *headers)

    def test_pkg_config(self) -> None:
        self.use_installation()
        (self.consumer / "build").mkdir()
        self.do("gangway", "gen", "--target", *self.pkg_config("--variable=target", "gangway"),
                "--profile", "profile.toml", "--prefix", "demo", "--link-natives",
                "-o", "demo_stubs.o", "--header", "demo_stubs.h", "natives.list")
        self.do("cc", "runtime.c", "demo_stubs.o", "-pthread", "-o", "build/own_runtime")
        self.do("gangway", "gen", "--target", *self.pkg_config("--variable=target", "gangway-host"),
                "--prefix", "host", "--link-natives", "-o", "host_stubs.o",
                "--header", "host_stubs.h", "host.list")
        for source, (package, _) in PROGRAMS.items():
            compiler = ["cc"] if source.endswith(".c") else ["c++", "-std=c++20"]
            stubs = ["host_stubs.o"] if package == "gangway-host" else []
            self.do(*compiler, source, *stubs, *self.pkg_config("--cflags", "--libs", package),
                    "-o", f"build/{Path(source).stem}")
        self.check_programs()

    def symbols(self, *arguments: Argument) -> set[str]:
        lines = self.do("nm", "--defined-only", *arguments).splitlines()
        return {line.split()[2].partition("@")[0] for line in lines if line.split()[1] != "A"}

    def check_linking(self, *runner: str) -> None:
        """What consumer/linking builds."""
        self.assertEqual(self.symbols("-D", "build/libplugin.so"), {"main"})
        for program in ["from_plugin", "shared", "native"]:
            self.assertEqual(self.do(*runner, f"build/{program}"), "42\n")
        self.assertIn("[libgangway.so.0]", self.contents("shared"))
        self.assertIn("Xbyak64", self.contents("native"))
        self.assertNotRegex(self.contents("native"), "vixl|Xbyak32")

    def test_linking_with_pkg_config(self) -> None:
        self.use_installation()
        (self.consumer / "build").mkdir()
        self.do("cc", "-shared", "-fPIC", "uses_c.c", "-o", "build/libplugin.so",
                *self.pkg_config("--cflags", "--libs", "gangway-c"))
        self.do("cc", "build/libplugin.so", "-o", "build/from_plugin")
        self.do("cc", "uses_c.c", "-o", "build/shared",
                *self.pkg_config("--cflags", "--libs", "gangway-c-shared"))
        self.do("c++", "-std=c++20", "uses_jit.cc", "-o", "build/native",
                *self.pkg_config("--cflags", "--libs", "gangway-jit"))
        [libdir] = self.pkg_config("--variable=libdir", "gangway-c-shared")
        self.check_linking("env", f"LD_LIBRARY_PATH={libdir}")
        self.assertTrue(Path(libdir, "libgangway-ffi.so").is_file())

    def text_size(self, package: str, *sources: str) -> int:
        self.use_installation()
        self.do("cc", *sources, "-Wl,--gc-sections", "-o", "small",
                *self.pkg_config("--cflags", "--libs", package))
        self.assertEqual(self.do("./small"), "42\n")
        return int(self.do("size", "small").splitlines()[1].split()[0])

    def test_a_program_that_makes_a_stub_is_small(self) -> None:
        self.assertLessEqual(self.text_size("gangway-c", "uses_c.c", "-DSETS_NO_KEY"), 400 * 1024)
        self.assertLessEqual(self.text_size("gangway-c", "uses_c.c"), 440 * 1024)
        self.assertNotIn("vixl", self.do("readelf", "-d", "small"))

    def test_a_program_that_only_calls_is_smaller_and_needs_no_cxx_library(self) -> None:
        self.assertLessEqual(self.text_size("gangway-call", "uses_call.c"), 100 * 1024)
        self.assertNotIn("++", " ".join(self.pkg_config("--libs", "gangway-call")))
        self.assertNotRegex(self.do("nm", "-Du", "small"), "GLIBCXX|CXXABI|mmap|open|pthread| dl")

    def test_linking_with_cmake(self) -> None:
        self.do("cmake", "-S", "linking", "-B", "build", "-G", "Ninja",
                f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.do("ninja", "-C", "build")
        self.check_linking()

    def test_a_library_in_cxx_exports_only_what_its_own_object_defines(self) -> None:
        self.use_installation()
        flags = self.pkg_config("--cflags", "--libs", "gangway-host-jit")
        self.do("c++", "-std=c++20", "-c", "-fPIC", "-fvisibility=hidden", "uses_host_jit.cc",
                *flags)
        self.do("c++", "-shared", "uses_host_jit.o", *flags, "-o", "plugin.so")
        exported = self.symbols("-D", "plugin.so")
        self.assertLessEqual(exported, self.symbols("uses_host_jit.o"))
        self.assertEqual([name for name in exported if name.startswith("_ZN7gangway")], [])

    def test_meson(self) -> None:
        self.use_installation()
        self.do("meson", "setup", "build", UNOPTIMISED)
        self.do("ninja", "-C", "build")
        self.check_programs()

    def test_cmake_with_a_moved_installation(self) -> None:
        moved = self.prefix.rename(self.top / "moved prefix")
        self.addCleanup(moved.rename, self.prefix)
        self.do("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={moved}")
        self.do("ninja", "-C", "build")
        self.check_programs()
        self.assertIn("no work to do", self.do("ninja", "-C", "build"))
        with (self.consumer / "profile.toml").open("a") as profile:
            profile.write("# Changed.\n")
        self.assertIn("Generating the stubs", self.do("ninja", "-C", "build"))

    def test_cmake_cross(self) -> None:
        self.use_installation()
        [config] = self.prefix.rglob("GangwayConfig.cmake")
        self.do("cmake", "-B", "build", "-G", "Unix Makefiles", f"-DGangway_DIR={config.parent}",
                "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_C_COMPILER=arm-linux-gnueabihf-gcc",
                "-DCMAKE_CXX_COMPILER=arm-linux-gnueabihf-g++")
        self.do("make", "-C", "build")
        self.check_example(*QEMU)

    def test_subproject_with_one_backend(self) -> None:
        self.use_subproject()
        # The next test has a subproject compile the command, which takes as long as all the rest.
        self.environment = {"PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        self.do("meson", "setup", "build", *QUICK, "--force-fallback-for=gangway", *NO_TOOLS)
        self.do("ninja", "-C", "build", "own_runtime", *(Path(name).stem for name in PROGRAMS))
        self.check_programs()
        self.assertNotRegex(self.contents("uses_jit"), "vixl|Xbyak32")

    def test_cross_subproject_builds_a_generator_for_this_machine(self) -> None:
        self.use_subproject()
        self.do("meson", "setup", "build", *QUICK, "--cross-file", "arm.ini")
        self.do("ninja", "-C", "build", "own_runtime")
        self.check_example(*QEMU)

    def test_cross_subproject_takes_a_generator_from_the_path(self) -> None:
        self.use_subproject()
        self.environment = {"PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        self.do("meson", "setup", "build", *QUICK, "--cross-file", "arm.ini")
        self.assertNotIn("C++", self.do("ninja", "-C", "build", "own_runtime"))
        self.check_example(*QEMU)


if __name__ == "__main__":
    unittest.main()
