"""The manual's C code for the runtime's side is the example's own."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class PortingTest(unittest.TestCase):
    def test_each_block_is_in_the_example(self):
        page = (ROOT / "docs/porting.md").read_text(encoding="utf-8")
        [unwinding] = re.findall(r"^```c\n(.*?)^```", page, re.M | re.S)
        self.assertIn(unwinding, (ROOT / "examples/own_runtime/unwind.c").read_text())

    def test_the_manual_and_the_example_order_a_suspension(self):
        """No run on x86 would notice a weaker ordering."""
        manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
        for line in [
            "atomic_fetch_or(&thread->flags, SUSPEND_REQUESTED);",
            "while (atomic_load(&thread->state) != NATIVE)",
            "atomic_store_explicit(&thread->state, NATIVE, memory_order_release);",
            "atomic_store(&thread->state, RUNNABLE);",
            "while (atomic_load(&thread->flags) & SUSPEND_REQUESTED) {",
        ]:
            with self.subTest(line):
                self.assertTrue(line in manual, "the manual lacks it")
                self.assertIn(line, (ROOT / "examples/own_runtime/thread.h").read_text())


if __name__ == "__main__":
    unittest.main()
