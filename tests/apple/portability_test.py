"""Generating bytes asks for nothing but standard C and C++, which macOS has too.

The arguments are their archives."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ARCHIVES = sys.argv[1:]

C_HEADERS = {"stddef.h", "stdint.h", "stdbool.h"}
OTHER_HEADERS = r"^(gangway/|xbyak/|utf8cpp/|aarch(32|64)/|[a-z_]+$)"
C_FUNCTIONS = {"abort", "malloc", "calloc", "realloc", "free", "printf", "puts", "snprintf",
               "memchr", "memcmp", "memcpy", "memmove", "memset", "strchr", "strcmp", "strlen",
               "strtol", "strtoll", "strtoull", "tolower"}
# What a compiler calls of its own accord, and C++'s names.
IMPLEMENTATION = re.compile(r"_Z|_Unwind_|__(cxa|gxx|aarch64|stack_chk)_|_GLOBAL_OFFSET_TABLE_$"
                            r"|__(dso_handle|dynamic_cast|libc_single_threaded|errno_location)$"
                            r"|__popcountdi2$")


def symbols(option):
    command = ["llvm-nm-14", "--just-symbol-name", "--extern-only", option, *ARCHIVES]
    lines = subprocess.check_output(command, encoding="utf-8").split()
    return {line for line in lines if not line.endswith(":")}


class PortabilityTest(unittest.TestCase):
    def test_they_call_only_standard_functions(self):
        defined = symbols("--defined-only")
        self.assertIn("gangway_shape_generate", defined)
        needed = symbols("--undefined-only") - defined
        self.assertEqual({name for name in needed if not IMPLEMENTATION.match(name)} - C_FUNCTIONS,
                         set())
        self.assertEqual([name for name in needed if name.startswith("_ZN7gangway")], [])

    def test_they_include_only_standard_headers_and_portable_libraries(self):
        sources = [path for layer in ("abi", "assembler", "arch", "stubgen", "capi")
                   for path in (ROOT / layer).rglob("*") if path.suffix in (".h", ".cc")]
        self.assertGreater(len(sources), 100)
        for path in sources:
            for name in re.findall(r"#include <(.*)>", path.read_text(encoding="utf-8")):
                if name not in C_HEADERS:
                    self.assertRegex(name, OTHER_HEADERS, path)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
