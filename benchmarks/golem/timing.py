"""Runs a benchmark or a peer once, and reads its times."""

import json
import re
import sys
from pathlib import Path

from .programs import Command, output_of
from .record import BenchError, Samples

PEER_SOURCES = Path(__file__).resolve().parent.parent / "peers"
# On a shared machine a short burst is likelier to have its core to itself.
SECONDS_A_BURST = 0.0005
BURSTS_A_ROUND = 20
FIRST_JDK_WITH_FFM = 22


def time_bursts(benchmark: Command, samples: Samples) -> None:
    """For a program of Google Benchmark's."""
    options = [
        "--benchmark_format=json",
        "--benchmark_enable_random_interleaving",
        f"--benchmark_min_time={SECONDS_A_BURST}",
        f"--benchmark_repetitions={BURSTS_A_ROUND}",
    ]
    best: dict[str, float] = {}
    for case in json.loads(output_of([*benchmark, *options]))["benchmarks"]:
        if case["run_type"] != "iteration":
            continue
        # The library divides the time by the iterations of all threads.
        nanoseconds = case["real_time"] * case["threads"]
        name = re.sub("/min_time.*/real_time|/iterations:.*", "", case["name"])
        best[name] = min(nanoseconds, best.get(name, nanoseconds))
    for name, nanoseconds in best.items():
        samples.setdefault(name, []).append(nanoseconds)


def time_lines(program: Command, samples: Samples, suffix: str = "") -> None:
    """For one that prints lines of a name and its nanoseconds."""
    for line in output_of(program).splitlines():
        name, nanoseconds = line.rsplit(maxsplit=1)
        samples.setdefault(name + suffix, []).append(float(nanoseconds))


def java_version(java: Path) -> int:
    found = re.match(r"\S+ (\d+)", output_of([java, "--version"]))
    if not found:
        raise BenchError(f"{java} does not say its version")
    return int(found[1])


def find_peers(jdk: Path, folder: Path) -> dict[str, Command]:
    """`folder` has the natives' library, and takes the Java classes."""
    natives = folder / "libpeer_natives.so"
    version = java_version(jdk / "bin/java")
    has_ffm = version >= FIRST_JDK_WITH_FFM
    classes = ["Timer", "JniPeer", *(["FfmPeer"] if has_ffm else [])]
    output_of([jdk / "bin/javac", "-d", folder, *(PEER_SOURCES / f"{c}.java" for c in classes)])

    def java(*words: str) -> Command:
        access = "--enable-native-access=ALL-UNNAMED"
        return [jdk / "bin/java", access, "-cp", folder, *words, natives]

    peers: dict[str, Command] = {
        "LuaJIT FFI": ["luajit", PEER_SOURCES / "ffi_peer.lua", natives],
        f"HotSpot {version} JNI": java("JniPeer"),
    }
    if not has_ffm:
        print(f"==> Leaving out FFM and the system barrier: they need --jdk with version "
              f"{FIRST_JDK_WITH_FFM} or later", file=sys.stderr)
        return peers
    barrier = "-XX:+UseSystemMemoryBarrier"
    return peers | {
        f"HotSpot {version} JNI, system barrier": java(barrier, "JniPeer"),
        f"HotSpot {version} FFM": java("FfmPeer"),
        f"HotSpot {version} FFM, system barrier": java(barrier, "FfmPeer"),
        f"HotSpot {version} FFM, critical": java("-Dcritical=true", "FfmPeer"),
    }
