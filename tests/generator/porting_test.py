"""The C code in docs/porting.md is the example's own."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class PortingTest(unittest.TestCase):
    def test_each_block_is_in_the_example(self):
        page = (ROOT / "docs/porting.md").read_text(encoding="utf-8")
        [unwinding] = re.findall(r"^```c\n(.*?)^```", page, re.M | re.S)
        self.assertIn(unwinding, (ROOT / "examples/own_runtime/unwind.c").read_text())


if __name__ == "__main__":
    unittest.main()
