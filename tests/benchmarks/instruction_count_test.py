"""Counts the instructions that the `host-jit` stubs execute. Arguments: target, gangway, probe."""

import re
import sys
import unittest

from golem.instructions import estimate_all, follow_calls
from golem.programs import output_of

TARGET, GANGWAY, PROBE = sys.argv[1:]

METHODS = {
    "StaticFast": ("static fast a/B.c()V", 1 / 2),
    "StaticFast6": ("static fast a/B.c(IIIIII)V", 2 / 3),
    "StaticNormal": ("static a/B.c()V", 1 / 2),
}
# For those three, without a landing pad. ART 14's are counted from its source.
GANGWAYS = {"x86": [14, 21, 16], "x86_64": [12, 15, 14], "arm": [12, 19, 17], "arm64": [13, 13, 17],
            "riscv64": [15, 21, 19]}
ARTS = {"x86": [28, 37, 39], "x86_64": [39, 48, 48], "arm": [27, 36, 42], "arm64": [43, 49, 54]}


class InstructionCountTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        calls = follow_calls(TARGET, PROBE)
        cls.executed = [[i for i in calls[f"{name}/host_jit"] if i.is_in_stub] for name in METHODS]
        cls.counts = [sum(not i.is_landing_pad for i in stub) for stub in cls.executed]

    def test_counts_are_held(self):
        self.assertEqual(self.counts, GANGWAYS[TARGET])

    def test_counts_are_within_their_bounds(self):
        if TARGET == "riscv64":  # There is no count of ART's to take a share of.
            self.assertLessEqual(self.counts[0], 16)
            return
        for count, art, (method, share) in zip(self.counts, ARTS[TARGET], METHODS.values()):
            self.assertLessEqual(count, art * share, method)

    def test_show_agrees(self):
        for stub, (method, _) in zip(self.executed, METHODS.values()):
            listing = output_of([GANGWAY, "show", "--target", TARGET, "--profile=host-jit", method])
            self.assertEqual(re.findall(r"fast path: (\d+) ", listing), [str(len(stub))], method)

    def test_every_estimate_is_higher_with_calls_in_place_of_inline_checks(self):
        for measure, costs in estimate_all(TARGET, PROBE).items():
            self.assertGreater(costs["StaticFast/outline"], costs["StaticFast/stub"], measure)


unittest.main(argv=sys.argv[:1])
