"""The options of scripts/bench."""

import argparse
import configparser
import datetime
import json
import os
import platform
import shutil
import subprocess
import sys
from ast import literal_eval
from functools import partial
from pathlib import Path

from . import chart, instructions, record, report, timing
from .programs import Command, output_of
from .record import BenchError, Run, Samples
from .suites import Round, suites_in

ROOT = Path(__file__).resolve().parent.parent.parent
PARTS = ["downcalls", *report.SUITE_TITLES]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Builds and runs the benchmarks, each beside its peers."
    )
    add = parser.add_argument
    add("--rounds", type=int, default=9, help="how often to run each case (default: 9)")
    add("--only", action="append", choices=PARTS, metavar="PART",
        help=f"run one part, or repeated, several: {', '.join(PARTS)}")
    add("--jdk", type=Path, metavar="FOLDER", help="the JDK to compare with: FFM needs 22 or later")
    add("--plans", type=Path, metavar="FILE", help="libffi 3.7 or later, for its call plans")
    add("--save", type=Path, metavar="FILE", help="keep the run as JSON")
    add("--chart", type=Path, metavar="FILE", help="draw the peers as SVG")
    saved = parser.add_mutually_exclusive_group()
    saved.add_argument("--load", type=Path, metavar="FILE", help="report a saved run")
    saved.add_argument("--compare", type=Path, nargs=2, metavar=("OLD", "NEW"),
                       help="compare two saved runs")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if options.compare and (options.save or options.chart):
        parser.error("--save and --chart need one run, and --compare has two")
    if options.jdk and not (options.jdk / "bin/javac").is_file():
        parser.error(f"--jdk: {options.jdk} has no bin/javac")
    if options.plans and not options.plans.is_file():
        parser.error(f"--plans: {options.plans} is not a file")
    for path in (options.save, options.chart):
        if path and (path.is_dir() or not os.access(path.parent, os.W_OK)):
            parser.error(f"cannot write {path}")
    return options


def processor_name() -> str:
    fields = json.loads(output_of(["env", "LC_ALL=C", "lscpu", "--json"]))["lscpu"]
    named = {field["field"]: field["data"] for field in fields}
    family = f", family {named['CPU family:']}" if "CPU family:" in named else ""
    return f"{named.get('Model name:', platform.machine())}{family}, {os.cpu_count()} cores"


def x86_loader() -> Command:
    cross_file = configparser.ConfigParser(interpolation=None)
    cross_file.read(ROOT / "build/sysroot/x86.ini")
    return list(literal_eval(cross_file["binaries"]["exe_wrapper"]))


def build(parts: list[str]) -> list[str]:
    """The architectures that were built, from this machine's own."""
    built = subprocess.run([ROOT / "scripts/lib/build_benchmarks.sh", *parts],
                           stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode != 0:
        raise BenchError("the benchmarks could not be built")
    return built.stdout.split()


def downcall_rounds(run: Run, architectures: list[str], jdk: Path) -> list[tuple[Round, Samples]]:
    """An architecture that is only emulated has its instructions counted instead."""
    rounds: list[tuple[Round, Samples]] = []
    for name in architectures:
        folder = ROOT / "build" / name / "benchmarks"
        if name in (run.architecture, "x86"):
            loader = [] if name == run.architecture else x86_loader()
            rounds.append((partial(timing.time_lines, [*loader, folder / "downcall_benchmark"]),
                           run.times.setdefault(name, {})))
        else:
            print(f"==> Counting instructions on {name}", file=sys.stderr)
            run.estimates[name] = instructions.estimate_all(name, folder / "downcall/probe")
    peers = timing.find_peers(jdk, ROOT / "build" / run.architecture / "benchmarks/downcall")
    return rounds + [(partial(timing.time_lines, peer), run.peers.setdefault(name, {}))
                     for name, peer in peers.items()]


def measure(options: argparse.Namespace) -> Run:
    """Each round runs every program, so that drift touches them alike."""
    parts = options.only or (PARTS if platform.machine() == "x86_64" else ["downcalls"])
    architectures = build(parts)
    run = Run(processor_name(), datetime.date.today().isoformat(), architectures[0])
    jdk = options.jdk or Path(shutil.which("javac") or "javac").resolve().parent.parent
    rounds = downcall_rounds(run, architectures, jdk) if "downcalls" in parts else []
    suites = suites_in(ROOT / "build/x86_64", options.plans)
    rounds += [(suite, run.suites.setdefault(name, {}))
               for name, suite in suites.items() if name in parts]
    for number in range(1, options.rounds + 1):
        print(f"==> Round {number} of {options.rounds}", file=sys.stderr)
        for time_once, samples in rounds:
            time_once(samples)
    return run


def main() -> None:
    options = parse_options()
    if options.compare:
        print(report.compare(*map(record.load, options.compare)), end="")
        return
    run = record.load(options.load) if options.load else measure(options)
    print(report.describe(run), end="")
    if options.save:
        record.save(run, options.save)
    if options.chart:
        chart.draw(run, options.chart)


try:
    main()
except (BenchError, OSError) as error:
    sys.exit(f"bench: {error}")
