"""Links COFF objects with mingw and with lld-link, and runs what comes out under wine."""

import os
import re
import shlex
import sys
import unittest
from pathlib import Path

from harness import HERE as OUTPUT, FolderTest, distinct_shapes, tool

HERE = Path(__file__).resolve().parent
CC = tool("CC")
RUN = shlex.split(os.environ["MESON_EXE_WRAPPER"])
MICROSOFT_CC = ["clang-16", "--target=x86_64-pc-windows-msvc", "-ffreestanding"]
EXAMPLE = HERE / "../../examples/own_runtime"
BUILT_EXAMPLE = Path(sys.argv.pop(1)).resolve()
LINKERS = ["mingw", "lld-link"]
EXIT = "__declspec(dllimport) void ExitProcess(unsigned);\n"


class LinkTest(FolderTest):
    def generate(self, name: str, *arguments: str | Path) -> None:
        profile = [] if any("--profile" in str(a) for a in arguments) else ["--profile=host"]
        self.gangway("gen", "--target", "x86_64-windows", "--prefix", name, "-o", f"{name}.obj",
                     "--header", f"{name}_stubs.h", *profile, *arguments)

    def link(self, linker: str, *objects: str) -> None:
        """With no C runtime, as only mingw's is here. The program begins at `start`."""
        libraries = [self.quietly(*CC, f"-print-file-name=lib{name}.a").strip()
                     for name in ["kernel32", "ntdll"]]
        if linker == "mingw":
            self.quietly(*CC, "-nostdlib", "-Wl,--fatal-warnings,--entry=start", *objects,
                         *libraries, "-o", "program.exe")
        else:
            self.quietly("lld-link-16", "/wx", "/entry:start", "/subsystem:console", "/opt:ref",
                         "/lldmap:program.map", "/out:program.exe", *objects, *libraries)

    def test_the_example_as_meson_built_it(self) -> None:
        self.assertEqual(self.quietly(*RUN, BUILT_EXAMPLE),
                         (EXAMPLE / "expected_output.txt").read_text())

    def test_the_example_in_a_dll(self) -> None:
        self.generate("demo", "--link-natives", "--profile", EXAMPLE / "profile.toml",
                      EXAMPLE / "natives.list")
        self.quietly(*CC, "-shared", "-static", "-pthread", "-I.", "-Dmain=run",
                     EXAMPLE / "runtime.c", "demo.obj", "-o", "runtime.dll")
        self.write("main.c", "int run(void);\nint main(void) { return run(); }\n")
        self.quietly(*CC, "main.c", "runtime.dll", "-o", "program.exe")
        self.assertEqual(self.quietly(*RUN, "./program.exe"),
                         (EXAMPLE / "expected_output.txt").read_text())

    def test_linked_tables_unwind_from_every_instruction(self) -> None:
        for more in [0, 600]:  # With their records, so many make an object merge its sections.
            self.write("more.list", "".join(f"upcall critical u{i}()\n" for i in range(more)))
            self.generate("stepped", "--profile", HERE / "stepped.toml", HERE / "stepped.list",
                          *(["more.list"] if more else []))
            self.quietly(*CC, "-c", "-O1", "-Wall", "-Werror", "-I.", HERE / "stepped.c")
            for linker in LINKERS:
                with self.subTest(linker, more=more):
                    self.link(linker, "stepped.o", "stepped.obj")
                    self.quietly(*RUN, "./program.exe")

    def test_a_header_suits_both_compilers(self) -> None:
        self.write("in.list", "c critical half(longdouble, long) -> longdouble\n")
        self.generate("t", "in.list", OUTPUT / "methods.list", OUTPUT / "c_functions.list")
        self.write("main.c", '#include "t_stubs.h"\n' + EXIT + """int _fltused;
            static double half(double value, long more) { return value / 2 + more; }
            void start(void) {
              gangway_code method[] = {0, (gangway_code)half};
              ExitProcess(t_call_half(0, method, 5, -1) == 1.5 ? 0 : 1);
            }""")
        for compiler, linker in [(CC, "mingw"), (MICROSOFT_CC, "lld-link")]:
            with self.subTest(linker):
                self.quietly(*compiler, "-Wall", "-Werror", "-c", "main.c", "-o", "main.o")
                self.link(linker, "main.o", "t.obj")
                self.quietly(*RUN, "./program.exe")

    def test_the_manual_captures_each_threads_last_error(self) -> None:
        page = (HERE / "../../docs/targets.md").read_text(encoding="utf-8")
        section = page.partition("**`GetLastError`**")[2]
        profile, functions, command, code = re.findall(r"(?s)```\w*\n(.*?)```", section)[:4]
        self.write("win32.toml", profile)
        self.write("win32.list", functions)
        self.gangway(*shlex.split(command)[1:])
        self.write("present", "")
        self.write("main.c", "#include <stdio.h>\n" + code + """
            static DWORD WINAPI delete_on_new_thread(void* path) {
              struct vm_thread self;
              return vm_attach(&self) ? vm_delete(&self, path) : 0;
            }
            int main(void) {
              struct vm_thread self;
              if (!vm_attach(&self)) return 1;
              DWORD present = vm_delete(&self, "present"), other;
              DWORD gone = vm_delete(&self, "present");
              HANDLE thread = CreateThread(0, 0, delete_on_new_thread, "no/folder", 0, 0);
              WaitForSingleObject(thread, INFINITE);
              GetExitCodeThread(thread, &other);
              SetLastError(99);
              printf("%lu %lu %lu %lu", present, gone, other, self.last_error);
            }""")
        self.quietly(*CC, "-O1", "-Wall", "-Werror", "main.c", "win32.obj", "-o", "program.exe")
        # ERROR_FILE_NOT_FOUND is 2, and ERROR_PATH_NOT_FOUND 3.
        self.assertEqual(self.quietly(*RUN, "./program.exe"), "0 2 3 2")

    def test_lld_link_drops_unused_stubs_with_their_tables(self) -> None:
        self.generate("t", OUTPUT / "methods.list")
        self.write("main.c", '#include "t_stubs.h"\n'
                   "gangway_code start(void) { return (gangway_code)t_call_t_Fast_none; }\n")
        self.quietly(*MICROSOFT_CC, "-c", "main.c", "-o", "main.o")
        self.link("lld-link", "main.o", "t.obj")
        self.assertEqual(re.findall(r"t\.obj:\((.*)\)", self.read("program.map").decode()),
                         [".text", ".xdata", ".pdata"])

    def test_more_relocations_than_a_header_can_count(self) -> None:
        count = 22_000  # Each stub has three in .pdata, and three in the table.
        self.write("many.list", distinct_shapes(count))
        self.gangway("gen", "--target", "x86_64-windows", "--prefix", "many", "-o", "many.obj",
                     "--profile=host", "many.list")
        self.write("main.c", "#include <windows.h>\n#include <gangway/method_table.h>\n" + f"""
            extern const gangway_table many_table;
            void start(void) {{
              int found = 0;
              for (uint32_t i = 0; i < many_table.stub_count; ++i) {{
                DWORD64 base, code = (DWORD64)many_table.stubs[i].code;
                RUNTIME_FUNCTION* entry = RtlLookupFunctionEntry(code, &base, NULL);
                found += entry && base + entry->EndAddress == code + many_table.stubs[i].code_size;
              }}
              ExitProcess(found != {count});
            }}""")
        self.quietly(*CC, "-c", f"-I{HERE}/../../abi/include", "main.c")
        for linker in LINKERS:
            with self.subTest(linker):
                self.link(linker, "main.o", "many.obj")
                self.quietly(*RUN, "./program.exe")


if __name__ == "__main__":
    unittest.main()
