"""The benchmarks besides JNI downcalls. Each times Gangway beside its peers, on x86-64."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .record import Samples
from .timing import time_bursts, time_lines

SOURCES = Path(__file__).resolve().parent.parent

# Runs once, and adds a time to each `case/path`.
Round = Callable[[Samples], None]


def time_jni_functions(folder: Path, samples: Samples) -> None:
    for vm in ("gangway", "hotspot"):
        time_lines([folder / f"jni_benchmark_{vm}", folder / "classes", "2"], samples, f"/{vm}")


def suites_in(build: Path, libffi_with_plans: Path | None) -> dict[str, Round]:
    own = build / "benchmarks"
    adapter = build / "adapters/libffi/libgangway-ffi.so"
    plans = [libffi_with_plans.resolve()] if libffi_with_plans else []
    return {
        "c": partial(time_bursts, [own / "c_call_benchmark"]),
        "jni": partial(time_jni_functions, own / "jni"),
        "start": partial(time_lines, [SOURCES / "whole_call.py", build / "command/gangway"]),
        "hotspot": partial(time_lines, [build / "adapters/hotspot/benchmark/run", "400"]),
        "libffi": partial(time_lines, [own / "libffi_benchmark", *plans]),
        "ctypes": partial(time_lines, [SOURCES / "ctypes_call.py", adapter]),
        "sites": partial(time_bursts, [own / "call_site_benchmark"]),
        "compile": partial(
            time_bursts, [own / "generation_benchmark", "--benchmark_filter=CompileStub"]
        ),
        "prepare": partial(
            time_bursts, [own / "generation_benchmark", "--benchmark_filter=Prepare"]
        ),
        "lua": partial(time_lines, ["lua5.4", SOURCES / "lua/calls.lua", build]),
    }
