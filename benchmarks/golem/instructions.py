"""Follows the probe's calls under qemu, one instruction at a time, and asks llvm-mca about them."""

import itertools
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .programs import output_of
from .record import BenchError


@dataclass(frozen=True)
class Tools:
    qemu: str
    triple: str
    processors: tuple[str, ...] = ()


# llvm-mca 14 cannot model a Thumb `push` on Cortex-A9 or A15.
TOOLS = {
    "x86": Tools("qemu-i386", "i686"),
    "x86_64": Tools("qemu-x86_64", "x86_64"),
    "arm": Tools("qemu-arm", "thumbv7a", ("cortex-a57",)),
    "arm64": Tools("qemu-aarch64", "aarch64", ("cortex-a55", "cortex-a72")),
    "riscv64": Tools("qemu-riscv64", "riscv64"),
}

STEP = re.compile(r"^Trace \d+: \S+ \[\w+/(\w+)/.*\] (\S*)$", re.MULTILINE)
LISTING_LINE = re.compile(r"^ *([0-9a-f]+):\s+(.*?)\s*(?:(?:@|//) .*)?$", re.MULTILINE)
ITERATIONS = 200


@dataclass(frozen=True)
class Instruction:
    text: str
    is_in_stub: bool

    @property
    def is_landing_pad(self) -> bool:
        return self.text.startswith(("endbr", "bti"))


def _is_in_caller(step: tuple[int, str]) -> bool:
    return step[1] == "call_once"


def follow_calls(architecture: str, probe: Path) -> dict[str, list[Instruction]]:
    """All that runs from each stub's entry to its return, by names such as `StaticFast/stub`."""
    tools = TOOLS[architecture]
    with tempfile.NamedTemporaryFile("r") as log:
        options = ["-singlestep", "-d", "exec,nochain", "-D", log.name]
        names = output_of([tools.qemu, *options, probe]).split()
        steps = [(int(address, 16), symbol) for address, symbol in STEP.findall(log.read())]
    # Before the caller, its first half, the call, its second half, and so on.
    stretches = [list(run) for _, run in itertools.groupby(steps, _is_in_caller)]
    calls = stretches[2::4]
    if not calls or len(calls) != len(names):
        raise BenchError(f"{probe} made {len(names)} calls, and qemu's log shows {len(calls)}")
    text = _disassemble(tools, probe, [address for call in calls for address, _ in call])
    return {
        name: [Instruction(text[address], "_stub_" in symbol) for address, symbol in call]
        for name, call in zip(names, calls)
    }


def _disassemble(tools: Tools, program: Path, addresses: list[int]) -> dict[int, str]:
    listing = output_of([
        "llvm-objdump-14", "--disassemble", "--no-show-raw-insn", f"--triple={tools.triple}",
        *(["--mattr=+bti"] if tools.triple == "aarch64" else []),
        f"--start-address={min(addresses)}", f"--stop-address={max(addresses) + 16}", program,
    ])
    return {int(address, 16): text for address, text in LISTING_LINE.findall(listing)}


def _for_mca(instruction: Instruction) -> str:
    """llvm-mca follows no branch, and charges 100 cycles for a call, so calls become jumps."""
    text = "nop" if instruction.is_landing_pad else instruction.text
    text = re.sub(r"^bl([rx])\b", r"b\1", text)
    return re.sub(r"0x[0-9a-f]+ <.*>$", "onward", text)


def estimate_cycles(architecture: str, processor: str, call: list[Instruction]) -> float:
    source = "".join(f"{_for_mca(instruction)}\n" for instruction in call)
    triple = TOOLS[architecture].triple
    options = [f"-mtriple={triple}", f"-mcpu={processor}", f"-iterations={ITERATIONS}"]
    report = output_of(["llvm-mca-14", *options, "-all-views=false", "-summary-view"], source)
    totals = dict(re.findall(r"^(Instructions|Total Cycles): +(\d+)$", report, re.MULTILINE))
    if int(totals.get("Instructions", 0)) != ITERATIONS * len(call):
        raise BenchError(f"llvm-mca did not read all of this:\n{source}")
    return int(totals["Total Cycles"]) / ITERATIONS


def estimate_all(architecture: str, probe: Path) -> dict[str, dict[str, float]]:
    calls = follow_calls(architecture, probe)
    estimates: dict[str, dict[str, float]] = {
        "instructions": {name: len(call) for name, call in calls.items()}
    }
    for processor in TOOLS[architecture].processors:
        estimates[processor] = {
            name: estimate_cycles(architecture, processor, call) for name, call in calls.items()
        }
    return estimates
