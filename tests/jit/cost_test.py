"""Counts the instructions that a new stub takes, with callgrind. Its first argument is cost.cc."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv[1]


def instructions(*arguments):
    """For each call of CodeCache::Stub."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "counts")
        command = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={output}"]
        command += ["--toggle-collect=gangway::CodeCache::Stub(*", "--zero-before=StartCounting"]
        run = subprocess.run([*command, PROGRAM, *arguments], capture_output=True, check=True)
        total = re.search(r"^(?:summary|totals): (\d+)", output.read_text(), re.MULTILINE)
    each = int(total[1]) // int(run.stdout)
    print(arguments, each)
    assert each > 100, "callgrind did not find the function"
    return each


class Cost(unittest.TestCase):
    def test_a_refusal_takes_no_more_work_in_a_large_cache(self):
        self.assertLess(instructions("8192"), 1.2 * instructions("8"))


class OptimizedCost(unittest.TestCase):
    def test_making_and_installing_a_stub(self):
        self.assertLess(instructions(), 14500)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
