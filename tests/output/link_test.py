"""Links objects for one machine with each linker, and runs what comes out."""

import os
import re
import shlex
import shutil
import sys
import unittest
from pathlib import Path

from harness import HERE, FolderTest, distinct_shapes, tool

TARGET = os.environ["TARGET"]
CC = tool("CC")
RUN = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
EXAMPLE = HERE / "../../examples/own_runtime"
BUILT_EXAMPLE = Path(sys.argv.pop(1)).resolve()
LINKERS = ["bfd", "lld"] if TARGET == "riscv64" else ["bfd", "gold", "lld"]  # gold has no RISC-V.

SORT_AND_DIVIDE = r"""#include <stdio.h>
#include <stdlib.h>
#include "t_stubs.h"

static int32_t compare(void* thread, void* sign, void* a, void* b) {
  return *(int*)sign * (*(int*)a - *(int*)b);
}

int main(void) {
  int numbers[] = {2, 3, 1}, sign = -1;
  t_handler_compare* handler = compare;
  t_callback_compare.handler = (gangway_code)handler;
  t_callback_compare.data = &sign;
  qsort(numbers, 3, sizeof(int), (int (*)(const void*, const void*))t_upcall_compare);
  gangway_code method[] = {0, t_table.natives[t_index_div]};
  div_t d = t_pass_div(div_t, 0, method, 7, 2);
  printf("%d %d %d and %d %d\n", numbers[0], numbers[1], numbers[2], d.quot, d.rem);
}
"""


class LinkTest(FolderTest):
    def setUp(self) -> None:
        super().setUp()
        lld = shutil.which("ld.lld-16")
        assert lld, "ld.lld-16 is missing"
        (self.folder / "ld.lld").symlink_to(lld)

    def link(self, linker: str, *arguments: str | Path) -> None:
        self.quietly(*CC, "-B.", f"-fuse-ld={linker}", "-Wl,--fatal-warnings,-z,text", *arguments)

    def run_program(self, name: str) -> str:
        # The i386 loader cannot start a static program, and need not.
        direct = TARGET == "x86" and "INTERP" not in self.quietly("readelf", "-lW", name)
        return self.quietly(*([] if direct else RUN), f"./{name}")

    def generate(self, name: str, *arguments: str | Path, target: str = TARGET) -> None:
        profile = [] if any("--profile" in str(a) for a in arguments) else ["--profile=host"]
        self.gangway("gen", "--target", target, "--prefix", name, "-o", f"{name}.o",
                     "--header", f"{name}_stubs.h", *profile, *arguments)

    def test_the_example_as_meson_built_it(self) -> None:
        self.assertEqual(self.quietly(*RUN, BUILT_EXAMPLE),
                         (EXAMPLE / "expected_output.txt").read_text())

    def test_static_pie_and_shared(self) -> None:
        self.generate("demo", "--link-natives", "--profile", EXAMPLE / "profile.toml",
                      EXAMPLE / "natives.list")
        self.generate("second", HERE / "methods.list")
        self.generate("third", "--profile", "art-like", HERE / "methods.list",
                      target="arm-softfp" if TARGET == "arm" else TARGET)
        self.quietly(*CC, "-c", "-fPIC", "-I.", "-Dmain=run", EXAMPLE / "runtime.c")
        self.write("main.c", "int run(void);\nint main(void) { return run(); }\n")
        self.quietly(*CC, "-c", "-fPIC", "main.c")
        objects = ["runtime.o", "demo.o", "second.o", "third.o", "-pthread"]
        expected = (EXAMPLE / "expected_output.txt").read_text()

        for linker in LINKERS:
            for mode in ["-static", "-pie", "-no-pie", "-shared"]:
                with self.subTest(linker=linker, mode=mode):
                    if mode == "-shared":
                        self.link(linker, mode, *objects, "-Wl,-z,defs", "-o", "library.so")
                        self.link(linker, "main.o", "./library.so", "-o", "program")
                    else:
                        self.link(linker, mode, "main.o", *objects, "-o", "program")
                    self.assertEqual(self.run_program("program"), expected)
                    linked = "library.so" if mode == "-shared" else "program"
                    self.assertRegex(self.quietly("readelf", "-lW", linked), r"GNU_STACK.* RW ")

    def test_unused_stubs_are_collected(self) -> None:
        self.generate("t", HERE / "methods.list")
        self.write("main.c", '#include "t_stubs.h"\n'
                   "gangway_code volatile kept = (gangway_code)t_call_t_Fast_objects;\n"
                   "int main(void) { return kept == 0; }\n")
        self.quietly(*CC, "-c", "main.c")
        for linker in LINKERS:
            with self.subTest(linker):
                self.link(linker, "-Wl,--gc-sections", "main.o", "t.o", "-o", "program")
                self.assertEqual(re.findall(r"\bt_\w+", self.quietly("readelf", "-sW", "program")),
                                 ["t_stub_fast_L_LL"])

    def check_what_the_model_has_beyond_stub_objects(self) -> None:
        self.quietly("sh", "-c", '"$@" >model.o', "sh", os.environ["WRITE_MODEL"], TARGET)
        self.write("main.c", """#include <stdio.h>
            extern const int distance, other_name;
            extern int (*const stub)(void* thread, void* method);
            static int answer(void) { return 42; }
            int main(void) {
              struct { void* declaring_class; int (*native)(void); } method = {0, answer};
              printf("%s %d %d", (const char*)&distance + distance, distance == other_name,
                     stub(0, &method));
            }""")
        for linker in LINKERS:
            with self.subTest(linker):
                self.link(linker, "main.c", "model.o", "-o", "program")
                self.assertEqual(self.run_program("program"), "bc 1 42")

    if "WRITE_MODEL" in os.environ:  # A cross build has no ELF library.
        test_the_model = check_what_the_model_has_beyond_stub_objects

    def test_the_object_says_what_it_is_fit_for(self) -> None:
        self.generate("t", HERE / "methods.list")
        self.assertRegex(
            self.quietly("readelf", "-hAnW", "t.o"),
            {"arm": "Tag_ABI_VFP_args: VFP registers",
             "arm64": "AArch64 feature: BTI, (GCS|<unknown: 4>)",
             "riscv64": "RVC, double-float ABI"}.get(TARGET, "x86 feature: IBT, SHSTK"),
        )
        self.quietly("readelf", "--all", "--debug-dump=frames", "t.o")

    def test_the_note_claims_signing_only_for_code_that_signs(self) -> None:
        if TARGET != "arm64":
            self.generate("t", "--sign-returns", HERE / "methods.list")
            self.assertNotRegex(self.quietly("readelf", "-nW", "t.o"), "PAC|unknown")
            return
        self.write("main.c", "int f(int (*g)(void)) { return g() + 1; }\n")
        self.quietly(*CC, "-c", "-fPIC", "-mbranch-protection=standard", "main.c")
        for options, features in [([], "BTI"), (["--sign-returns"], "BTI, PAC")]:
            self.generate("t", *options, HERE / "methods.list", HERE / "c_functions.list")
            for linker in ["bfd", "lld"]:  # gold does not merge these notes.
                with self.subTest(options=options, linker=linker):
                    self.link(linker, "-shared", "-nostdlib", "main.o", "t.o", "-o", "t.so")
                    self.assertRegex(self.quietly("readelf", "-nW", "t.so"),
                                     f"AArch64 feature: {features}\n")

    def test_a_critical_method_is_not_linked_to_the_ordinary_one_of_two_functions(self) -> None:
        self.write("in.list", "static critical a/B.c(I)I\n")
        self.generate("t", "--link-natives", "in.list")
        self.write("main.c", "int Java_a_B_c(int i) { return i; }\nint main(void) {}\n")
        self.write("twin.c", "int JavaCritical_a_B_c(int i) { return i; }\n")
        self.quietly(*CC, "-c", "-fPIC", "main.c", "twin.c")
        self.quietly(*CC, "-shared", "twin.o", "-o", "twin.so")
        for linker in LINKERS:
            self.link(linker, "main.o", "t.o", "-o", "program")
            self.run_program("program")
            for twin in ["twin.o", "./twin.so"] if linker != "lld" else []:
                with self.subTest(linker=linker, twin=twin):
                    result = self.attempt(*CC, f"-fuse-ld={linker}", "main.o", "t.o", twin)
                    self.assertNotEqual(result.returncode, 0)
                    self.assertIn("JavaCritical_a_B_c", result.stderr)

    def test_c_calls_and_upcalls_need_no_writable_code(self) -> None:
        self.write("in.list", "c critical div(i32, i32) -> {i32, i32}\n"
                   "upcall critical compare(ptr, ptr) -> i32\n")
        self.generate("t", "--link-natives", "in.list")
        self.write("sort.c", SORT_AND_DIVIDE)
        self.quietly(*CC, "-c", "-fPIC", "sort.c")
        for linker in LINKERS:
            for mode in ["-static", "-pie", "-shared"]:
                with self.subTest(linker=linker, mode=mode):
                    objects = ["-Wl,--gc-sections", "sort.o", "t.o"]
                    if mode == "-shared":
                        self.link(linker, mode, *objects, "-o", "library.so")
                        self.link(linker, "./library.so", "-o", "program")
                    else:
                        self.link(linker, mode, *objects, "-o", "program")
                    self.assertEqual(self.run_program("program"), "3 2 1 and 3 1\n")

    def test_more_sections_than_a_header_can_count(self) -> None:
        count = 22_000 if TARGET == "arm" else 66_000  # ARM has three sections for each stub.
        self.write("many.list", distinct_shapes(count))
        self.gangway("gen", "--target", TARGET, "--profile=host", "--prefix", "many",
                     "-o", "many.o", "many.list")
        self.quietly(*CC, "-c", f"-I{HERE}/../../abi/include", HERE / "count_stubs.c")
        for linker in LINKERS:
            with self.subTest(linker):
                self.link(linker, "count_stubs.o", "many.o", "-o", "program")
                self.assertEqual(self.run_program("program"), f"{count}\n")


if __name__ == "__main__":
    unittest.main()
