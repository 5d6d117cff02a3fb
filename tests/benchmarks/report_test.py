"""scripts/bench's reports, from saved runs whose figures are made up."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

# A file of version 1, which every later release must read.
RUN = {
    "format": "gangway-bench",
    "version": 1,
    "machine": "A <b> & c",
    "date": "2026-01-02",
    "architecture": "x86_64",
    "times": {
        "x86_64": {
            "NativeDowncallStaticFast/direct": [1.0, 1.0, 1.0],
            "NativeDowncallStaticFast/stub": [2.2, 2.0, 2.1],
            "NativeDowncallStaticFast/outline": [4.0, 4.0, 4.0],
            "NativeDowncallStaticNormal/direct": [2.0],
            "NativeDowncallStaticNormal/stub": [3.0],
            "ThreadsStaticFast/stub/threads:1": [1.9],
            "ThreadsStaticFast/stub/threads:2": [2.0],
        }
    },
    "peers": {"Peer </text>": {"none": [60.0]}},
    "estimates": {"arm": {"instructions": {"StaticFast/stub": 16, "StaticFast/outline": 24}}},
}


class ReportTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, name, run, encoding="utf-8"):
        (self.folder / name).write_text(json.dumps(run), encoding=encoding)
        return name

    def bench(self, *arguments, status=0):
        done = subprocess.run([sys.executable, "-m", "golem", *arguments], cwd=self.folder,
                              capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return " ".join((done.stderr if status else done.stdout).split())

    def test_tables(self):
        report = self.bench("--load", self.save("run.json", RUN))
        self.assertIn("StaticFast | 250.00 (0%) | 500.00 (5%) | +100.0% | +30.4% |", report)
        self.assertIn("StaticFast | 24 to 16, +50.0% | +19.7% |", report)
        self.assertIn("| StaticNormal | 2.00 (0%) | 1.50 (0%) |", report)
        self.assertIn("| ThreadsStaticFast/stub | 95% |", report)
        self.assertIn("| Peer </text> | 30.00 (0%) |", report)

    def test_a_run_is_saved_whole_from_any_encoding(self):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.bench("--load", self.save("run.json", RUN, encoding), "--save", "again.json")
            self.assertEqual(json.loads((self.folder / "again.json").read_text()), RUN)

    def test_the_chart_keeps_names_as_text(self):
        self.bench("--load", self.save("run.json", RUN), "--chart", "chart.svg")
        texts = "|".join(ElementTree.parse(self.folder / "chart.svg").getroot().itertext())
        for expected in ("A <b> & c", "Peer </text>", "30.0×", "1.5×"):
            self.assertIn(expected, texts)

    def test_a_comparison_is_of_ratios_and_minds_the_spread(self):
        times = {name: [2 * time for time in samples]
                 for name, samples in RUN["times"]["x86_64"].items()}
        times["NativeDowncallStaticFast/stub"] = [4.1]
        times["NativeDowncallStaticFast/outline"] = [6.0]
        new = self.save("new.json", RUN | {"times": {"x86_64": times}})
        report = self.bench("--compare", self.save("old.json", RUN), new)
        self.assertIn("Fast/outline | 4.00 | 3.00 | -25.0% | faster |", report)
        self.assertIn("Fast/stub | 2.00 | 2.05 | +2.5% | |", report)

    def test_suites_are_reported_saved_and_compared(self):
        times = {"Up/direct": [2.0], "Up/normal": [6.0], "Up/libffi": [30.0], "Alone": [5.0]}
        run = RUN | {"suites": {"c": times}}
        report = self.bench("--load", self.save("run.json", run), "--save", "again.json")
        self.assertIn("| Up/libffi | 30.00 (0%) | 15.00 | direct |", report)
        self.assertIn("| Alone | 5.00 (0%) | | |", report)
        self.assertEqual(json.loads((self.folder / "again.json").read_text()), run)
        new = self.save("new.json", RUN | {"suites": {"c": times | {"Up/direct": [1.0]}}})
        self.assertIn("| Up/normal | 3.00 | 6.00 | +100.0% | slower |",
                      self.bench("--compare", "run.json", new))
        self.assertNotIn("Up/", self.bench("--compare", self.save("old.json", RUN), new))

    def test_a_bad_file_gets_its_cause(self):
        for change, cause in [
            ({"format": "other"}, "not a run"),
            ({"version": 2}, "has version 2"),
            ({"times": {"x86": {"a": []}}}, "`times` is missing or damaged"),
            ({"suites": []}, "`suites` is missing or damaged"),
            ({"peers": {"a": {"none": [0]}}}, "`peers` is missing or damaged"),
        ]:
            self.assertIn(cause, self.bench("--load", self.save("bad", RUN | change), status=1))
        (self.folder / "cut").write_text("{")
        self.assertIn("cut: not JSON", self.bench("--load", "cut", status=1))
        self.assertIn("No such file", self.bench("--load", "missing", status=1))


unittest.main()
