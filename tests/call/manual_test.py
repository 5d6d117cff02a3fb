"""Runs every command of docs/testing-jni.md, whose fuzzer must find the example's overrun."""

import os
import re
import shutil
import unittest
from pathlib import Path

from harness import FolderTest

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
END = "the end of a command, with status "


def transcript():
    """Each command, and the lines that it prints among others. In those, ... is any text."""
    page = (PROJECT / "docs/testing-jni.md").read_text(encoding="utf-8")
    for block in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        for entry in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *lines = entry.splitlines()
            yield command, lines


class Manual(FolderTest):
    def test_each_command_prints_what_the_page_shows(self):
        shutil.copytree(PROJECT / "examples/fuzz_jni", self.folder, dirs_exist_ok=True)
        # The build stands in for an installation.
        archives = {str(path.parent) for path in BUILD.glob("**/libgangway*.a")}
        steps = list(transcript())
        self.assertIn("./fuzz -seed=1 -runs=1000000", dict(steps))
        printed = self.attempt(
            "env", f"PATH={Path(os.environ['GANGWAY']).parent}:{os.environ['PATH']}",
            f"PKG_CONFIG_PATH={BUILD}/meson-uninstalled", f"LIBRARY_PATH={':'.join(archives)}",
            f"ASAN_SYMBOLIZER_PATH={Path(shutil.which('llvm-symbolizer-14')).resolve()}",
            "bash", "-c", "exec 2>&1\n" + "".join(f"{step}\necho {END}$?\n" for step, _ in steps),
        ).stdout
        results = re.findall(f"(.*?){END}([0-9]+)\n", printed, re.DOTALL)
        for (command, lines), (output, status) in zip(steps, results, strict=True):
            with self.subTest(command):
                pattern = "(.*\n)*?".join(re.escape(line + "\n").replace(r"\.\.\.", ".*")
                                          for line in lines if line != "...")
                self.assertRegex(output, re.compile("^" + pattern, re.MULTILINE) if lines else "^$")
                finds_a_bug = any("misuse" in line or "ERROR" in line for line in lines)
                self.assertEqual(status != "0", finds_a_bug, output)


if __name__ == "__main__":
    unittest.main()
