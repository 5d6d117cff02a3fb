#!/usr/bin/env python3
"""Adds up the latest Meson test runs in some build folders.

A test may be skipped only if it prints a line `SKIPPED: why`, for what the machine refuses. Any
other skipped test counts as failed.
"""

import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

GTEST_PASSED = re.compile(r"^\[  PASSED  \] (\d+) test", re.MULTILINE)
GTEST_FAILED = re.compile(r"^\[  FAILED  \] (\S+).* \(\d+ ms\)$", re.MULTILINE)
GTEST_SKIPPED = re.compile(r"^\[  SKIPPED \] (\d+) test", re.MULTILINE)
UNITTEST_TOTAL = re.compile(r"^Ran (\d+) tests? in ", re.MULTILINE)
UNITTEST_SKIPPED = re.compile(r"^OK \(skipped=(\d+)", re.MULTILINE)
DECLARED_SKIP = re.compile(r"^SKIPPED: (.+)$", re.MULTILINE)


class Outcome(NamedTuple):
    passed: int
    failed: list[str]
    skipped: list[str]


def last_number(pattern: re.Pattern[str], output: str, default: int = 0) -> int:
    return int((pattern.findall(output) or [default])[-1])


def outcome(run: dict[str, str]) -> Outcome:
    """What became of the cases of one test program."""
    output = run.get("stdout", "") + run.get("stderr", "")
    if run["result"] != "OK":
        failed = GTEST_FAILED.findall(output) or [run["result"]]
        return Outcome(last_number(GTEST_PASSED, output), failed, [])
    unittest_skips = last_number(UNITTEST_SKIPPED, output)
    passed = last_number(GTEST_PASSED, output,
                         last_number(UNITTEST_TOTAL, output, 1) - unittest_skips)
    declared = DECLARED_SKIP.findall(output)
    if len(declared) != unittest_skips + last_number(GTEST_SKIPPED, output):
        return Outcome(passed, ["skipped a test"], declared)
    return Outcome(passed, [] if passed or declared else ["ran no test"], declared)


def main(folders: list[str]) -> int:
    passed = 0
    failed = []
    skipped = []
    for folder in folders:
        log = Path(folder, "meson-logs/testlog.json")
        lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
        if not lines:
            failed.append(f"{folder}: ran no test")
        for run in map(json.loads, lines):
            cases = outcome(run)
            passed += cases.passed
            failed += [f"{folder}: {run['name']}: {name}" for name in cases.failed]
            skipped += [f"{folder}: {run['name']}: {why}" for why in cases.skipped]
    for why in skipped:
        print("Skipped:", why)
    for name in failed:
        print("Failed:", name)
    print(f"{passed} passed, {len(failed)} failed, {len(skipped)} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
