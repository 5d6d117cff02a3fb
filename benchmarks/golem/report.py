"""A run, or two side by side, as Markdown tables."""

from collections.abc import Iterator

from .record import Run, Samples, spread

PREFIX = "NativeDowncall"
VARIANTS = ("stub", "inline", "array", "fence", "caller_roots", "outline", "art_like", "libffi")
OPTIONAL_VARIANTS = ("fence", "caller_roots")  # A saved run may lack these.
ARGUMENTS = {"none": "", "ints": "6", "refs": "Refs6"}
ARGUMENT_TITLES = ["No arguments", "Six ints", "Six references"]
FAST_CASES = [f"{kind}Fast{end}" for kind in ("Static", "Virtual") for end in ARGUMENTS.values()]

# Without inline checks, and with them.
GOLEM_PAIRS = {"": ("outline", "stub"), ", caller's roots": ("caller_outline", "caller_roots")}

# What ART's commit 46a8910372 reports for inlining the suspend check, in percent.
ART_GAINS = {
    "x86": [52.20, 30.63, 24.92, 40.61, 28.70, 24.92],
    "x86_64": [30.35, 24.39, 20.79, 31.25, 20.42, 20.79],
    "arm": [19.74, 14.45, 12.41, 17.81, 14.76, 14.48],
    "arm64": [23.08, 18.71, 13.64, 16.26, 17.88, 13.84],
}

# Gangway's rows among the peers.
OWN_ROWS = {
    "Gangway inline": "StaticNormal{}/inline",
    "Gangway stub": "StaticNormal{}/stub",
    "Gangway stub, fence": "StaticNormal{}/fence",
    "Gangway critical stub": "StaticCritical{}/stub",
    "libffi": "StaticNormal{}/libffi",
}

SUITE_TITLES = {
    "c": "C functions and upcalls",
    "jni": "JNI functions on the host runtime",
    "start": "A whole process that makes one call",
    "hotspot": "The HotSpot adapter",
    "libffi": "The libffi adapter",
    "ctypes": "Whole ctypes calls on the libffi adapter",
    "sites": "Call sites",
    "compile": "Compiling a stub",
    "prepare": "Preparing a signature",
    "lua": "Whole calls from Lua",
}

# A case's paths are held against the first of these that it has.
BASELINES = ("direct", "shared_stub", "hotspot", "libffi", "asmjit", "compiled")


def table(title: str, header: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return ""
    widths = [max(map(len, column)) for column in zip(header, *rows)]

    def line(cells: list[str]) -> str:
        rest = (cell.rjust(width) for cell, width in zip(cells[1:], widths[1:]))
        return "| " + " | ".join([cells[0].ljust(widths[0]), *rest]) + " |\n"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return f"{title}\n\n" + "".join(map(line, [header, rule, *rows])) + "\n"


def gain(before: float, after: float) -> str:
    """From costs, as Golem gives it: the growth of the rate."""
    return f"{before / after - 1:+.1%}"


def art_gain(architecture: str, case: str) -> str:
    gains = ART_GAINS.get(architecture)
    return f"{gains[FAST_CASES.index(case)]:+.1f}%" if gains else ""


def with_spread(value: float, samples: list[float]) -> str:
    return f"{value:.2f} ({spread(samples):.0%})"


def golem_table(architecture: str, times: Samples) -> str:
    rows = []
    for case in FAST_CASES:
        for note, names in GOLEM_PAIRS.items():
            before, after = (times.get(f"{PREFIX}{case}/{name}") for name in names)
            if before and after:
                rates = [with_spread(1000 / min(samples), samples) for samples in (before, after)]
                gains = [gain(min(before), min(after)), art_gain(architecture, case)]
                rows.append([PREFIX + case + note, *rates, *gains])
    header = ["", "Before (/outline)", "After (/stub)", "Gain", "ART's gain"]
    return table(f"{architecture}: calls a microsecond", header, rows)


def estimate_table(architecture: str, estimates: dict[str, dict[str, float]]) -> str:
    rows = []
    for case in FAST_CASES:
        pairs = [(by_name.get(f"{case}/outline"), by_name.get(f"{case}/stub"))
                 for by_name in estimates.values()]
        cells = [f"{old:.3g} to {new:.3g}, {gain(old, new)}" if old and new else ""
                 for old, new in pairs]
        rows.append([PREFIX + case, *cells, art_gain(architecture, case)])
    title = (f"{architecture}: NOT times. Instructions that ran under qemu, and llvm-mca's "
             "estimates of cycles, from /outline to /stub")
    return table(title, ["", *estimates, "ART's gain"], rows)


def multiple(samples: list[float] | None, direct: list[float] | None) -> str:
    return with_spread(min(samples) / min(direct), samples) if samples and direct else ""


def variant_table(architecture: str, times: Samples) -> str:
    measured = {name.rpartition("/")[2] for name in times}
    variants = [name for name in VARIANTS if name in measured or name not in OPTIONAL_VARIANTS]
    rows = []
    for name, direct in sorted(times.items()):
        case, _, variant = name.partition("/")
        if case.startswith(PREFIX) and variant == "direct":
            others = [multiple(times.get(f"{case}/{other}"), direct) for other in variants]
            rows.append([case.removeprefix(PREFIX), with_spread(min(direct), direct), *others])
    header = ["", "/direct, ns", *(f"/{variant}" for variant in variants)]
    return table(f"{architecture}: time as a multiple of /direct", header, rows)


def thread_table(architecture: str, times: Samples) -> str:
    rows = []
    for name, one in sorted(times.items()):
        two = times.get(name.replace("threads:1", "threads:2"))
        if name.endswith("/threads:1") and two:
            rows.append([name.removesuffix("/threads:1"), f"{min(one) / min(two):.0%}"])
    title = f"{architecture}: what each of two threads keeps of one thread's rate"
    return table(title, ["", "Rate"], rows)


def peer_samples(run: Run) -> Iterator[tuple[str, list[tuple[list[float], list[float]] | None]]]:
    """For each call path and kind of arguments, its samples and those of the direct call."""
    times = run.times.get(run.architecture, {})
    own = {
        title: {key: times.get(PREFIX + name.format(end), []) for key, end in ARGUMENTS.items()}
        for title, name in OWN_ROWS.items()
    }
    directs = [times.get(f"{PREFIX}StaticNormal{end}/direct") for end in ARGUMENTS.values()]
    for title, samples in (own | run.peers).items():
        cells = [(samples[key], direct) if samples.get(key) and direct else None
                 for key, direct in zip(ARGUMENTS, directs)]
        if any(cells):
            yield title, cells


def peer_table(run: Run) -> str:
    rows = [[title, *(multiple(*cell) if cell else "" for cell in cells)]
            for title, cells in peer_samples(run)]
    title = f"{run.architecture}: peers, as a multiple of a normal native's /direct"
    return table(title, ["", *ARGUMENT_TITLES], rows)


def baseline_of(name: str, times: Samples) -> str | None:
    case = name.rpartition("/")[0]
    return next((f"{case}/{path}" for path in BASELINES if f"{case}/{path}" in times), None)


def suite_table(suite: str, times: Samples) -> str:
    rows = []
    for name, samples in sorted(times.items()):
        baseline = baseline_of(name, times)
        against = ["", ""]
        if baseline and baseline != name:
            against = [f"{min(samples) / min(times[baseline]):.2f}", baseline.rpartition("/")[2]]
        rows.append([name, with_spread(min(samples), samples), *against])
    return table(SUITE_TITLES.get(suite, suite), ["", "ns", "Ratio", "To"], rows)


def describe(run: Run) -> str:
    parts = [f"{run.machine}, {run.date}\n"
             "Each figure is the best round's. In brackets: how much slower the median was.\n\n"]
    parts += [golem_table(*item) for item in run.times.items()]
    parts += [estimate_table(*item) for item in run.estimates.items()]
    parts += [variant_table(*item) for item in run.times.items()]
    parts += [thread_table(*item) for item in run.times.items()]
    parts += [peer_table(run)]
    return "".join([*parts, *(suite_table(*item) for item in run.suites.items())])


def change_table(title: str, old: Samples, new: Samples) -> str:
    """Ratios within each run, as times themselves move between machines and between days."""
    rows = []
    for name in sorted(old.keys() & new.keys()):
        baseline = baseline_of(name, old)
        if not baseline or name == baseline or baseline not in new:
            continue
        before, after = (min(run[name]) / min(run[baseline]) for run in (old, new))
        noise = sum(spread(run[key]) for run in (old, new) for key in (name, baseline))
        change = after / before - 1
        verdict = "" if abs(change) <= noise else "slower" if change > 0 else "faster"
        rows.append([name, f"{before:.2f}", f"{after:.2f}", f"{change:+.1%}", verdict])
    header = ["", "Old", "New", "Change", "Beyond the spread"]
    return table(title, header, rows)


def compare(old: Run, new: Run) -> str:
    tables = [change_table(f"{name}: time as a multiple of /direct", old.times[name], times)
              for name, times in new.times.items() if name in old.times]
    tables += [change_table(f"{SUITE_TITLES.get(name, name)}: ratios", old.suites[name], times)
               for name, times in new.suites.items() if name in old.suites]
    head = f"Old: {old.machine}, {old.date}\nNew: {new.machine}, {new.date}\n\n"
    return head + ("".join(tables) or "The two runs have no case in common.\n")
