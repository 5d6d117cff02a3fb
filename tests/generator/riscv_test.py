"""GNU as must make Gangway's bytes of Gangway's text. Its argument is the riscv_forms program."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ADDRESS = 1 << 40
LINES = subprocess.check_output(sys.argv[1:], encoding="ascii").splitlines()
CASES = [line.split(" ", 2) for line in dict.fromkeys(LINES)]


def relative(text):
    """A listing has a branch's address, where the assembler wants its distance."""
    return re.sub(r"^([bj].*)(0x\w+)$", lambda m: f"{m[1]}. + {int(m[2], 16) - ADDRESS}", text)


def assemble(source):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.s").write_text(source, encoding="ascii")
        for command in ["as -march=rv64gc -mno-relax a.s -o a.o",
                        "ld --no-relax -e 0 -Ttext=0x100000000 a.o -o a",
                        "objcopy -O binary -j .text a a.bin"]:
            subprocess.run(f"riscv64-linux-gnu-{command}".split(), cwd=folder, check=True)
        return Path(folder, "a.bin").read_bytes()


class Encodings(unittest.TestCase):
    def test_binutils_agrees_on_every_form(self):
        options = {"short": "rvc", "whole": "norvc"}
        theirs = assemble("".join(f".option {options[length]}\n{relative(text)}\n"
                                  for length, _, text in CASES))
        at = 0
        for _, ours, text in CASES:
            self.assertEqual(ours, theirs[at:at + len(ours) // 2].hex(), relative(text))
            at += len(ours) // 2

    def test_every_kind_of_compressed_instruction_and_patch_is_among_them(self):
        self.assertEqual(
            {text.split()[0] for length, _, text in CASES if length == "short"},
            set("ret li mv sext.w j jr jalr addi addiw andi slli srli srai lui add "
                "lw ld fld sw sd fsd beq bne".split()))
        patched = {text for _, _, text in CASES}
        for farthest in ["j . + -1048576", "bne a0, zero, . + 524288", "call . + -2147483648"]:
            self.assertIn(farthest, patched)


unittest.main(argv=sys.argv[:1])
