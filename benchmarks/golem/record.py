"""One run's measurements, and the JSON file that keeps them."""

import json
import math
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT = "gangway-bench"
VERSION = 1

# Nanoseconds a call, one for each round, by name.
Samples = dict[str, list[float]]


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


@dataclass
class Run:
    machine: str
    date: str
    # The machine's own architecture. The peers ran on it.
    architecture: str
    # By architecture, then as `NativeDowncallStaticFast6/stub`.
    times: dict[str, Samples] = field(default_factory=dict)
    # By peer, then `none`, `ints` or `refs`.
    peers: dict[str, Samples] = field(default_factory=dict)
    # By architecture, then `instructions` or a processor for cycles, then as `StaticFast6/stub`.
    estimates: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    # By suite, then as `Upcall/libffi`. A file may lack this.
    suites: dict[str, Samples] = field(default_factory=dict)


def spread(samples: list[float]) -> float:
    """How far the median lies above the best. Noise only ever adds time."""
    return statistics.median(samples) / min(samples) - 1


def save(run: Run, path: Path) -> None:
    content = {"format": FORMAT, "version": VERSION, **asdict(run)}
    if not run.suites:
        del content["suites"]
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def load(path: Path) -> Run:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BenchError(f"{path}: not JSON: {error}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise BenchError(f"{path}: not a run that `scripts/bench --save` wrote")
    if content.get("version") != VERSION:
        raise BenchError(f"{path}: has version {content.get('version')}, and this reads {VERSION}")
    content.setdefault("suites", {})
    for key, shape in _SHAPES.items():
        if not _fits(content.get(key), shape):
            raise BenchError(f"{path}: `{key}` is missing or damaged")
    return Run(**{key: content[key] for key in _SHAPES})


# The containers from the outside in, and then what they hold.
_SHAPES: dict[str, list[type]] = {
    "machine": [str],
    "date": [str],
    "architecture": [str],
    "times": [dict, dict, list, float],
    "peers": [dict, dict, list, float],
    "estimates": [dict, dict, dict, float],
    "suites": [dict, dict, list, float],
}


def _fits(value: Any, shape: list[type]) -> bool:
    if shape[0] is float:
        return type(value) in (int, float) and 0 < value < math.inf
    if type(value) is not shape[0]:
        return False
    if isinstance(value, list):
        return bool(value) and all(_fits(item, shape[1:]) for item in value)
    return not isinstance(value, dict) or all(_fits(item, shape[1:]) for item in value.values())
