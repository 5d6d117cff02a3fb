"""What the tests that run programs share. Meson passes the tools in the environment."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGETS = ["x86", "x86_64", "arm", "arm-softfp", "arm64", "arm64-apple", "riscv64",
           "x86_64-windows", "x86_64-apple", "arm64-windows"]

Argument = str | Path


def tool(name: str) -> list[str]:
    """A command that Meson has put in the environment, one word a line."""
    return os.environ[name].splitlines()


def distinct_shapes(count: int) -> str:
    """A list whose methods each need a stub of their own."""
    lines = []
    for i in range(count):
        parameters = "".join("La;" if i >> bit & 1 else "I" for bit in range(count.bit_length()))
        lines.append(f"static fast many/Shapes.m{i}({parameters})V\n")
    return "".join(lines)


class FolderTest(unittest.TestCase):
    """Each test runs its programs in an empty folder."""

    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def attempt(self, *command: Argument) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True,
            encoding="utf-8", errors="replace", check=False,
        )

    def quietly(self, *command: Argument) -> str:
        """The output of a command that must succeed with no warning."""
        result = self.attempt(*command)
        self.assertEqual((result.returncode, result.stderr), (0, ""), command)
        return result.stdout

    def gangway(self, *arguments: Argument) -> str:
        return self.quietly(os.environ["GANGWAY"], *arguments)
