"""The rules that keep a new target from going wrong in silence. Its arguments are the compiler."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILER = sys.argv[1:]

# Each may include those before it.
LAYERS = """base abi assembler arch stubgen formats os trace jit capi call runtime
            command adapters""".split()


def sources(layer):
    return [p for p in (ROOT / layer).rglob("*") if p.suffix in (".h", ".cc", ".c")]


def compile_changed(name, old, new):
    """What the compiler says of the platforms' rows after one edit, with its usual flags."""
    with tempfile.TemporaryDirectory() as folder:
        abi = Path(shutil.copytree(ROOT / "abi", Path(folder, "abi")))
        text = (abi / name).read_text(encoding="utf-8")
        changed = re.sub(old, new, text, count=1)
        assert changed != text
        (abi / name).write_text(changed, encoding="utf-8")
        command = [*COMPILER, "-std=c++20", "-fsyntax-only", "-I.", "-Iinclude", "platforms.cc",
                   f"-I{ROOT}/base", f"-I{ROOT}/base/include"]
        return subprocess.run(command, cwd=abi, capture_output=True, text=True, check=False)


class Structure(unittest.TestCase):
    def test_a_target_with_no_row_does_not_compile(self):
        run = compile_changed("include/gangway/target.h", r"kX86 = 0,", "kNew = 99, kX86 = 0,")
        self.assertNotEqual(run.returncode, 0)
        self.assertRegex(run.stderr, "error: .*kNew")

    def test_a_row_that_lacks_a_fact_does_not_compile(self):
        for fact in r"\.widens_integers = false,", r"\.tail_call = \{\},":
            run = compile_changed("rows/native_abis.h", fact, "")
            self.assertRegex(run.stderr, "error: .*NoDefault|NoDefault.*error: |non-constexpr")

    def test_no_fact_has_a_fallback(self):
        text = "".join((ROOT / "abi" / name).read_text() for name in ["convention.h", "platform.h"])
        fact = r"(?m)^  (?!using|static|operator|return|template)[^/&({]*?(?:\(\))?;"
        facts = re.findall(fact, text)
        self.assertGreater(len(facts), 60)
        self.assertEqual([fact for fact in facts if "NoDefault" not in fact], [])

    def test_few_sources_name_a_target(self):
        pattern = re.compile(r"Target::k[A-Z]|Isa::k|IsThumb|__(x86_64|i386|arm|aarch64)__|__riscv")
        naming = [
            str(path.relative_to(ROOT))
            for layer in LAYERS
            if layer not in ("abi", "arch", "adapters")  # An adapter follows another's ways.
            for path in sources(layer)
            if pattern.search(path.read_text(encoding="utf-8"))
        ]
        # The registers of the bundled profiles, and the formats that differ by processor.
        self.assertCountEqual(naming, [
            "stubgen/profile/bundled_profiles.cc", "assembler/windows_arm64_unwind.cc",
            "assembler/windows_unwind.h", "formats/listing/disassembler.cc",
            "formats/object/coff/coff_file.cc", "formats/object/macho/macho_writer.cc"])

    def test_includes_run_one_way(self):
        headers = {
            layer: ["/" + str(p.relative_to(ROOT)) for p in sources(layer)] for layer in LAYERS
        }
        for rank, layer in enumerate(LAYERS):
            allowed = [header for lower in LAYERS[: rank + 1] for header in headers[lower]]
            above = [header for upper in LAYERS[rank + 1:] for header in headers[upper]]
            for path in sources(layer):
                text = path.read_text(encoding="utf-8")
                for name in re.findall(r'#include (?:"|<(?=gangway/))([^">]+)', text):
                    if not any(header.endswith("/" + name) for header in allowed):
                        found = [header for header in above if header.endswith("/" + name)]
                        self.assertEqual(found, [], path)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
