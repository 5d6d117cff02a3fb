"""Runs a code cache in a loaded library under real unwinders, gdb, perf and valgrind."""
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

WRAPPER = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
GUEST = [*WRAPPER, *map(os.path.abspath, sys.argv[1:3])]
STUB = "gangway_stub_static_I_I"


def attempt(*command, **environment):
    return subprocess.run(command, capture_output=True, text=True, timeout=200,
                          env={**os.environ, **environment})


class ToolTest(unittest.TestCase):
    def output_of(self, *command, **environment):
        result = attempt(*command, **environment)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout


class Unwinders(ToolTest):
    def test_exceptions_pass_and_libgcc_takes_no_lock(self):
        self.assertRegex(self.output_of(*GUEST, "throw"), r"^60 caught, 0 locks, by .*libgcc_s")


class StaticProgram(ToolTest):
    def test_exceptions_pass(self):
        # The i386 loader cannot start a static program, and need not.
        emulator = WRAPPER if WRAPPER and "qemu" in WRAPPER[0] else []
        self.assertRegex(self.output_of(*emulator, os.environ["STATIC_GUEST"]),
                         r"^60 caught, .* the program")


class LlvmUnwinder(ToolTest):
    def test_exceptions_pass(self):
        output = self.output_of(*GUEST, "throw", LD_PRELOAD="libunwind.so.1")
        self.assertRegex(output, r"^60 caught, .* by .*libunwind\.so\.1")


class Valgrind(ToolTest):
    def test_new_code_runs_where_old_code_ran(self):
        output = self.output_of("valgrind", "--tool=none", "-q", *GUEST, "throw")
        self.assertRegex(output, r"^60 caught")


class GdbTest(ToolTest):
    def debug(self, commands, *program):
        """What gdb prints for each command."""
        words = [word for command in commands for word in ("-ex", "echo @\\n", "-ex", command)]
        output = subprocess.run(
            ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
             "-iex", "set breakpoint pending on", *words, "--args", *program],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=200,
        ).stdout
        self.assertNotIn("gangway-code", output, "gdb complains of the cache's object")
        return output.split("@\n")[1:]


class Gdb(GdbTest):
    def test_a_breakpoint_in_a_stub_fires(self):
        _, stop, backtrace, end = self.debug(
            [f"break {STUB}", "run", "backtrace", "continue"], *GUEST, "gdb")
        self.assertRegex(stop, rf"Breakpoint 1, .*{STUB} ")
        self.assertRegex(backtrace, r"#1 .*StubCaller.*\n#2 .*RunUnderGdb")
        self.assertIn("sum 3", end)

    def test_finish_returns_into_a_stub_and_out_of_it(self):
        *_, first, second = self.debug(
            ["break Increment", "run", "finish", "finish"], *GUEST, "gdb")
        self.assertRegex(first, rf"(?m)^0x\w+ in {STUB} ")
        self.assertRegex(second, r"(?m)^(0x\w+ in )?StubCaller ")


class GdbInTheCommand(GdbTest):
    def test_break_and_finish_work_in_gangway_call(self):
        stub = "gangway_host_generic_normal"
        _, stop, _, _, finish, end = self.debug(
            [f"break {stub}", "run", "break Java_t_T_I", "continue", "finish", "continue"],
            os.environ["GANGWAY"], "call", "--lib", os.environ["LIBRARY"], "static t/T.I(I)I", "42")
        self.assertRegex(stop, rf"Breakpoint 1, .*{stub} ")
        self.assertRegex(finish, rf"(?m)^0x\w+ in {stub} ")
        self.assertRegex(end, r"(?m)^42$")


class PerfTest(ToolTest):
    RECORD = ["perf", "record", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "997"]
    REFUSAL = r"perf_event_paranoid|perf_event_open|[Nn]o permission|event is not supported"

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, HOME=str(self.folder)))  # For perf's cache.
        self.data = self.folder / "perf.data"

    def record(self, scenario, *options):
        result = attempt(*self.RECORD, "-o", self.data, *options, *GUEST, scenario)
        if result.returncode != 0 and re.search(self.REFUSAL, result.stderr):
            print(f"\nSKIPPED: {self.id()}: the kernel refuses perf", file=sys.stderr)
            self.skipTest(result.stderr)
        self.assertEqual(result.returncode, 0, result.stderr)
        process = result.stdout.split()[-1]
        self.addCleanup(os.remove, f"/tmp/perf-{process}.map")
        for folder in Path("/tmp").glob(f"gangway-perf-{process}-*"):
            self.addCleanup(shutil.rmtree, folder)

    def stacks(self, data):
        """Each sample's functions, innermost first."""
        output = self.output_of("perf", "script", "-i", data, "--no-inline", "-F", "ip,sym")
        return [re.findall(r"^\s*\w+ (\S+)", sample, re.M) for sample in output.split("\n\n")]

    def assert_passes_through_the_stub(self, stacks, innermost):
        depth = len(innermost) + 2
        chains = {tuple(stack[:depth]) for stack in stacks if stack[:1] == innermost[:1]}
        self.assertIn((*innermost, "StubCaller", "RunUnderPerf"), chains)
        return chains


class Perf(PerfTest):
    def test_a_stub_is_named(self):
        self.record("perf")
        self.assertIn(STUB, self.stacks(self.data)[0])

    def test_a_frame_pointer_call_graph_passes_through_a_stub(self):
        self.record("perf_records", "-g")
        self.assert_passes_through_the_stub(self.stacks(self.data), ["Spin", STUB])


class PerfWithDwarf(PerfTest):
    """Debian's perf can unwind only programs of its own architecture."""

    def test_a_dwarf_call_graph_passes_through_a_stub(self):
        self.record("perf", "-k", "1", "--call-graph", "dwarf,4096")
        injected = self.folder / "injected.data"
        self.output_of("perf", "inject", "--jit", "-i", self.data, "-o", injected)
        stacks = self.stacks(injected)
        self.assert_passes_through_the_stub(stacks, ["Spin", STUB])
        # Wherever in the stub the sample fell.
        self.assertEqual(len(self.assert_passes_through_the_stub(stacks, [STUB])), 1)


unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
