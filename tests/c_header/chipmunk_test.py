"""The example prints what a direct C program does. 17 digits tell any two doubles apart."""

import os
import shlex
import subprocess
import sys
import unittest

EXAMPLE, DIRECT = sys.argv[1:]


def output_of(program):
    command = [*shlex.split(os.environ.get("MESON_EXE_WRAPPER", "")), os.path.abspath(program)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Chipmunk(unittest.TestCase):
    def test_stubs_give_the_bits_of_direct_calls(self):
        expected = output_of(DIRECT)
        self.assertGreaterEqual(expected.count("bounce: "), 2)
        self.assertIn("after 4 s", expected)
        self.assertEqual(output_of(EXAMPLE), expected)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
