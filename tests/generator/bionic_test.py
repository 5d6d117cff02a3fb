"""The generator and gangway-call ask for nothing that Android's C and C++ libraries lack.

The arguments are their archives."""

import re
import subprocess
import sys
import unittest

ARCHIVES = sys.argv[1:]

# bionic has had each since API level 21. Look a name up in its libc.map.txt before adding it.
IN_BIONIC = {"abort", "malloc", "calloc", "realloc", "free", "posix_memalign", "_setjmp", "longjmp",
             "printf", "fprintf", "puts", "snprintf", "stderr", "memchr", "memcmp", "memcpy",
             "memmove", "memset", "strchr", "strcmp", "strlen", "strtol", "strtoll", "strtoull",
             "fputs", "tolower", "mprotect", "sysconf"}
# What a compiler, or the headers of its own libraries, call of their own accord.
IMPLICIT = re.compile(r"_Unwind_|__(cxa|gxx|stack_chk)_|_GLOBAL_OFFSET_TABLE_$|__popcountdi2$"
                      r"|__(dso_handle|dynamic_cast|libc_single_threaded|errno_location)$"
                      r"|__tls_get_addr$")
# libstdc++'s extensions, the exception that cancels a thread, and Gangway's other layers.
NOT_STANDARD = re.compile(r"_Z\w*?(9__gnu_cxx|15__forced_unwind|7gangway)")


def symbols(option):
    command = ["llvm-nm-14", "--just-symbol-name", "--extern-only", option, *ARCHIVES]
    lines = subprocess.check_output(command, encoding="utf-8").split()
    return {line for line in lines if not line.endswith(":")}


class BionicTest(unittest.TestCase):
    def test_they_need_only_what_android_has(self):
        defined = symbols("--defined-only")
        self.assertLessEqual({"gangway_shape_generate", "gangway_prepare_for"}, defined)
        undefined = symbols("--undefined-only") - defined
        needed = {name for name in undefined if not IMPLICIT.match(name)}
        of_cxx = {name for name in needed if name.startswith("_Z")}
        self.assertEqual(needed - of_cxx - IN_BIONIC, set())
        self.assertEqual([name for name in of_cxx if NOT_STANDARD.match(name)], [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
