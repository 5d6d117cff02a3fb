"""Apple's own linker takes the objects of every Apple target. The argument is that linker."""

import os
import re
import sys
import unittest
from pathlib import Path

from harness import HERE, FolderTest, distinct_shapes

LD64 = Path(sys.argv.pop(1)).resolve()
LISTS = [HERE / "methods.list", HERE / "c_functions.list"]
# It links nothing without the system's library, of which there is none here.
LIB_SYSTEM = """--- !tapi-tbd
tbd-version: 4
targets: [ {0}-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ {0}-macos ]
    symbols: [ dyld_stub_binder ]
...
"""
# The top byte of a compact unwind entry that leads to rows in __eh_frame.
DWARF_MODES = {"arm64": 0x03, "x86_64": 0x04}


class Ld64Test(FolderTest):
    def processors(self):
        usage = self.attempt(os.environ["GANGWAY"], "show", "--target=none", "c f()").stderr
        processors = re.findall(r"(\w+)-apple\b", usage)
        self.assertIn("arm64", processors)
        return processors

    def generate(self, processor, prefix, *arguments):
        self.gangway("gen", f"--target={processor}-apple", "--prefix", prefix, "-o", f"{prefix}.o",
                     "--header", f"{prefix}.h", *arguments)

    def link(self, processor, *arguments):
        """Gives the addresses of the dylib's functions and of its tables."""
        self.write("libSystem.tbd", LIB_SYSTEM.format(processor))
        self.quietly(LD64, "-arch", processor, "-platform_version", "macos", "11.0", "11.0", "-Z",
                     "-dylib", "-fatal_warnings", "-undefined", "dynamic_lookup", "libSystem.tbd",
                     "-o", "out.dylib", *arguments)
        lines = self.quietly("llvm-nm-14", "--defined-only", "out.dylib").splitlines()
        symbols = [(name, kind in "Tt", int(at, 16)) for at, kind, name in map(str.split, lines)]
        return ({name: at for name, is_code, at in symbols if is_code},
                {name: at for name, is_code, at in symbols if not is_code})

    def check_unwind_index(self, processor, functions):
        """It leads from each function to its own rows."""
        text = self.quietly("llvm-dwarfdump-14", "--eh-frame", "out.dylib")
        rows = {int(start, 16): int(offset, 16)
                for offset, start in re.findall(r"(?m)^(\w+) \w+ \w+ FDE cie=\w+ pc=(\w+)", text)}
        text = self.quietly("llvm-objdump-14", "--macho", "--unwind-info", "out.dylib")
        entries = re.findall(r"function offset=0x(\w+), encoding(?:\[\d+\])?=0x(\w+)", text)
        index = {int(address, 16): int(encoding, 16) for address, encoding in entries}
        for name, at in functions.items():
            self.assertEqual(index.get(at), DWARF_MODES[processor] << 24 | rows[at], name)

    def test_every_kind_of_object_links_with_its_unwind_tables(self):
        self.write("many.list", distinct_shapes(1500))  # More than one page of the index holds.
        for processor in self.processors():
            with self.subTest(processor):
                self.generate(processor, "host", "--profile=host", "many.list", *LISTS)
                self.generate(processor, "art", "--profile=art-like", "--sign-returns", LISTS[0])
                self.generate(processor, "linked", "--profile=host", "--link-natives", LISTS[1])
                self.generate(processor, "any", "--profile=plain", "--entry=pointers", "--generic",
                              "--trampolines=4")
                code, tables = self.link(processor, "host.o", "art.o", "linked.o", "any.o")
                self.assertLessEqual({"_host_table", "_host_upcalls", "_art_table", "_any_generic"},
                                     set(tables))
                self.assertGreater(len(code), 1500)
                self.check_unwind_index(processor, code)
                self.assertIn("_t_sum", self.quietly("llvm-nm-14", "--undefined-only", "out.dylib"))

    def test_unused_stubs_are_dropped(self):
        self.write("one.c", '#include "t.h"\n'
                   "void one(void* t, void* m) { t_call_t_Fast_none(t, m); }\n")
        for processor in self.processors():
            with self.subTest(processor):
                self.generate(processor, "t", "--profile=host", *LISTS)
                self.quietly("clang-16", f"--target={processor}-apple-macos11", "-ffreestanding",
                             "-O2", "-c", "one.c")
                code, _ = self.link(processor, "-dead_strip", "-exported_symbol", "_one", "one.o",
                                    "t.o")
                del code["_one"]
                self.assertEqual(set(code), {"_t_stub_static_fast_V"})
                self.check_unwind_index(processor, code)


if __name__ == "__main__":
    unittest.main()
