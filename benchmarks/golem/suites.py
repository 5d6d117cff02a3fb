"""The benchmarks besides JNI downcalls. Each times Gangway beside its peers, on x86-64."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .record import Samples
from .timing import time_bursts, time_lines

SOURCES = Path(__file__).resolve().parent.parent

# Runs once, and adds a time to each `case/path`.
Round = Callable[[Samples], None]


def suites_in(build: Path) -> dict[str, Round]:
    own = build / "benchmarks"
    adapter = build / "adapters/libffi/libgangway-ffi.so"
    return {
        "c": partial(time_bursts, [own / "c_call_benchmark"]),
        "hotspot": partial(time_lines, [build / "adapters/hotspot/benchmark/run", "400"]),
        "libffi": partial(time_lines, [own / "libffi_benchmark"]),
        "ctypes": partial(time_lines, [SOURCES / "ctypes_call.py", adapter]),
        "sites": partial(time_bursts, [own / "call_site_benchmark"]),
        "compile": partial(
            time_bursts, [own / "generation_benchmark", "--benchmark_filter=CompileStub"]
        ),
    }
